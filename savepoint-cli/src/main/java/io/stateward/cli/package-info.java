/// The `stateward` command.
///
/// [Stateward] is the entry point, and [Subcommands] resolves subcommands by name. Each
/// [Subcommand] parses options, calls one library method and passes the result to a renderer, which
/// writes to the [io.stateward.cli.output.CommandConsole] of its [CommandContext]. [ErrorReporter]
/// converts an exception to a short message and an [ExitCode].
@NullMarked
package io.stateward.cli;

import org.jspecify.annotations.NullMarked;
