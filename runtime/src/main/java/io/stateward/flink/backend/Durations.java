package io.stateward.flink.backend;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import org.apache.flink.util.TimeUtils;

/// The parser of every duration in Stateward's own options and settings.
///
/// The syntax is Flink's, except that a number other than 0 needs a unit. Flink reads `3600` as
/// milliseconds, and a TTL that is a thousandth of the intended one deletes live state.
public final class Durations {
  /// What [#parse] accepts, for error messages.
  public static final String SYNTAX = "a duration with a unit, such as 90s, 12h or 7d";

  /// Longer durations overflow when they are converted to nanoseconds.
  private static final Duration MAXIMUM = Duration.ofDays(100_000);

  private Durations() {}

  /// Parses a duration that is zero or at least 1 ms. One above 100,000 days is reduced to that.
  ///
  /// @throws IllegalArgumentException with a message that starts with the quoted `text`
  public static Duration parse(String text) {
    Duration duration;
    try {
      // Flink's parser accepts the ISO 8601 form only from 2.0.
      duration =
          text.trim().matches("[Pp].*")
              ? Duration.parse(text.trim())
              : TimeUtils.parseDuration(text);
    } catch (IllegalArgumentException | DateTimeParseException e) {
      throw new IllegalArgumentException("'" + text + "' is not " + SYNTAX, e);
    }
    if (duration.isZero()) {
      return duration;
    }
    if (Character.isDigit(text.trim().codePointBefore(text.trim().length()))) {
      throw new IllegalArgumentException("'" + text + "' has no unit; expected " + SYNTAX);
    }
    if (duration.compareTo(Duration.ofMillis(1)) < 0) {
      throw new IllegalArgumentException("'" + text + "' is less than the minimum duration, 1 ms");
    }
    return duration.compareTo(MAXIMUM) > 0 ? MAXIMUM : duration;
  }
}
