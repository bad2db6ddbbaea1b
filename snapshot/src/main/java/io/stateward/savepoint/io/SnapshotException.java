package io.stateward.savepoint.io;

import org.jspecify.annotations.Nullable;

/// The base class of all snapshot errors. The message is suitable for display to a user.
public abstract sealed class SnapshotException extends RuntimeException
    permits DamagedSnapshotException,
        UnreadableSnapshotException,
        SelectionException,
        SnapshotWriteException,
        DeletionRejectedException,
        EditRejectedException {
  private static final long serialVersionUID = 1L;

  SnapshotException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
