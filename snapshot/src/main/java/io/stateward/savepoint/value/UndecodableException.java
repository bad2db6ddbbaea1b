package io.stateward.savepoint.value;

/// A value is not known to be corrupt, but cannot be decoded or skipped with the available classes.
public final class UndecodableException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String typeName;

  /// Creates the exception without a stack trace, because it can be thrown for millions of rows.
  public UndecodableException(String typeName, String reason) {
    super(reason, null, false, false);
    this.typeName = typeName;
  }

  /// The name of the serializer or class that cannot be decoded. The message gives the reason.
  public String typeName() {
    return typeName;
  }
}
