package io.stateward.cli;

import io.stateward.cli.output.CommandConsole;
import java.util.Map;

/// The process resources that are available to a command.
///
/// @param environment the environment variables
/// @param console standard output and standard error
public record CommandContext(Map<String, String> environment, CommandConsole console) {}
