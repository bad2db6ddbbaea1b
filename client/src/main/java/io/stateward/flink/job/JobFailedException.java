package io.stateward.flink.job;

/// A submitted job ended with a failure.
public final class JobFailedException extends JobException {
  private static final long serialVersionUID = 1L;

  /// Creates an exception with `message`.
  public JobFailedException(String message) {
    super(message);
  }

  /// Creates an exception with `message`.
  public JobFailedException(String message, Throwable cause) {
    super(message, cause);
  }
}
