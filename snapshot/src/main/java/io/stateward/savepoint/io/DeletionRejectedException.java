package io.stateward.savepoint.io;

/// A deletion could remove files that are still in use, so nothing was deleted.
public final class DeletionRejectedException extends SnapshotException {
  private static final long serialVersionUID = 1L;

  public DeletionRejectedException(String message) {
    super(message, null);
  }
}
