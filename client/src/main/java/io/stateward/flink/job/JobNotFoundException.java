package io.stateward.flink.job;

/// The deployment target responded, and has no job with the requested id.
public final class JobNotFoundException extends JobException {
  private static final long serialVersionUID = 1L;

  /// Creates an exception with `message`.
  public JobNotFoundException(String message) {
    super(message);
  }
}
