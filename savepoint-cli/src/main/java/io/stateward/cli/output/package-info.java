/// Console output of the commands.
///
/// [CommandConsole] wraps standard output and standard error. It escapes text with
/// [TextFormat#escape], since names and values come from untrusted snapshots. [TextTable] aligns
/// columns, [JsonOutput] writes versioned documents and `TerminalProgress` draws a progress bar.
@NullMarked
package io.stateward.cli.output;

import org.jspecify.annotations.NullMarked;
