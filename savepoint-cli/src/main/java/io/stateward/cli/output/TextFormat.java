package io.stateward.cli.output;

import io.stateward.savepoint.value.TerminalEscapes;
import java.util.Locale;

/// Formats values as human-readable text.
public final class TextFormat {
  private static final int BAR_WIDTH = 20;
  private static final String[] BYTE_UNITS = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

  private TextFormat() {}

  /// Escapes terminal control characters, as [TerminalEscapes#escape] does.
  public static String escape(String text) {
    return TerminalEscapes.escape(text);
  }

  /// Returns true if a terminal would interpret `c` as a control character.
  public static boolean isUnsafe(int c) {
    return TerminalEscapes.isUnsafe(c);
  }

  /// Formats a size, such as `512 B` or `47.1 KiB`.
  public static String formatBytes(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int unit = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    double scaled = (double) bytes / (1L << (10 * unit));
    return String.format(Locale.ROOT, "%.1f %s", scaled, BYTE_UNITS[unit - 1]);
  }

  /// Formats a count with a regularly pluralized noun, such as `1 row` or `1,200 rows`.
  public static String formatCount(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /// Quotes `argument` if necessary, so that a POSIX shell passes it unchanged.
  public static String quoteShellArgument(String argument) {
    return ShellQuoter.quote(argument);
  }

  /// Formats `millis` in the largest Flink time unit that represents it exactly.
  public static String formatDuration(long millis) {
    long[] unitMillis = {86_400_000, 3_600_000, 60_000, 1000};
    String[] units = {"d", "h", "min", "s"};
    for (int i = 0; i < unitMillis.length; i++) {
      if (millis > 0 && millis % unitMillis[i] == 0) {
        return millis / unitMillis[i] + " " + units[i];
      }
    }
    return millis + " ms";
  }

  /// Formats a number with thousands separators.
  public static String formatNumber(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  /// Formats a bar proportional to `value`, which has its full width at `maxValue`.
  public static String formatBar(long value, long maxValue) {
    return value <= 0
        ? ""
        : "█".repeat((int) Math.max(1, Math.round((double) BAR_WIDTH * value / maxValue)));
  }
}
