package io.stateward.savepoint.io;

import org.jspecify.annotations.Nullable;

/// A file or directory that was to be read, renamed or deleted does not exist.
public final class MissingFileException extends UnreadableSnapshotException {
  private static final long serialVersionUID = 1L;

  public MissingFileException(String message) {
    super(message, null);
  }

  public MissingFileException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
