package io.stateward.flink.job;

import java.io.IOException;

/// A job could not be planned, run or controlled. The message is one or two lines for the user.
public class JobException extends IOException {
  private static final long serialVersionUID = 1L;

  /// Creates an exception with `message`.
  public JobException(String message) {
    super(message);
  }

  /// Creates an exception with `message`.
  public JobException(String message, Throwable cause) {
    super(message, cause);
  }

  /// Returns an exception whose message is `messagePrefix`, followed by the root cause of `cause`.
  public static JobException withRootCause(String messagePrefix, Throwable cause) {
    return new JobException(
        messagePrefix + ": " + RootCauseFormatter.formatRootCause(cause), cause);
  }
}
