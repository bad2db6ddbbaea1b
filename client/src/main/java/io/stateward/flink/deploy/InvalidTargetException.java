package io.stateward.flink.deploy;

/// Thrown if a cluster address or `execution.target` is malformed or unsupported.
public final class InvalidTargetException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  InvalidTargetException(String message) {
    super(message);
  }
}
