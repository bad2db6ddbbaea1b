package io.stateward.cli;

import picocli.CommandLine.Option;

/// The base class of subcommands, with the options that they all accept.
public abstract class Subcommand {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(names = "--debug", description = "Print the stack trace with an error.")
  boolean debug;

  /// Executes the subcommand. [ErrorReporter] reports any exception that it throws.
  protected abstract ExitCode execute(CommandContext context) throws Exception;
}
