package io.stateward.cli.output;

import java.util.regex.Pattern;

/// Quotes the arguments of printed commands, so that they can be pasted into a shell.
public final class ShellQuoter {
  private static final Pattern PLAIN = Pattern.compile("[\\w@%+=:,./-]+");

  private ShellQuoter() {}

  /// Quotes `argument`, where needed, so that a POSIX shell passes it on unchanged.
  public static String quote(String argument) {
    return PLAIN.matcher(argument).matches()
        ? argument
        : "'" + argument.replace("'", "'\\''") + "'";
  }
}
