package io.stateward.cli;

import io.stateward.flink.backend.Durations;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import picocli.CommandLine.TypeConversionException;

/// Parses the timestamps and durations in option values.
public final class TimeArguments {
  private TimeArguments() {}

  /// Parses `now` or an ISO-8601 timestamp with an offset, truncated to milliseconds.
  public static Instant parseInstant(String flag, String text) {
    try {
      Instant time =
          text.equalsIgnoreCase("now") ? Instant.now() : OffsetDateTime.parse(text).toInstant();
      return Instant.ofEpochMilli(time.toEpochMilli());
    } catch (DateTimeException | ArithmeticException _) {
      throw CommandException.newUsageError(
          flag + " takes 'now' or a time such as 2027-01-05T08:00:00Z, not '" + text + "'.");
    }
  }

  /// Parses a positive duration, and returns it in milliseconds.
  public static long parseDurationMillis(String flag, String text) {
    long millis;
    try {
      millis = Durations.parse(text).toMillis();
    } catch (IllegalArgumentException e) {
      throw CommandException.newUsageError(flag + ": " + e.getMessage() + ".");
    }
    if (millis == 0) {
      throw CommandException.newUsageError(
          flag + " takes a duration greater than 0, not '" + text + "'.");
    }
    return millis;
  }

  /// The converter of every option whose type is [Duration].
  static Duration convertDuration(String text) {
    try {
      return Durations.parse(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
