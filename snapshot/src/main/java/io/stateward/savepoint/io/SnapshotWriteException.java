package io.stateward.savepoint.io;

import org.jspecify.annotations.Nullable;

/// Creating, writing, renaming or deleting a file failed, or the output directory is not usable.
public final class SnapshotWriteException extends SnapshotException {
  private static final long serialVersionUID = 1L;

  public SnapshotWriteException(String message) {
    super(message, null);
  }

  public SnapshotWriteException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
