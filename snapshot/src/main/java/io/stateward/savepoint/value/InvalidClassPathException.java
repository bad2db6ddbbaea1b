package io.stateward.savepoint.value;

/// Thrown if a class path entry is a malformed URL or has an unsupported scheme.
public final class InvalidClassPathException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  InvalidClassPathException(String message) {
    super(message);
  }
}
