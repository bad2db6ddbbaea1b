package io.stateward.savepoint.io;

import org.jspecify.annotations.Nullable;

/// A snapshot cannot be read completely: a file is missing, the file system is unreachable, or a
/// format is unsupported.
public sealed class UnreadableSnapshotException extends SnapshotException
    permits MissingFileException, ObsoleteFormatException, ValueTooLargeException {
  private static final long serialVersionUID = 1L;

  public UnreadableSnapshotException(String message) {
    super(message, null);
  }

  public UnreadableSnapshotException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
