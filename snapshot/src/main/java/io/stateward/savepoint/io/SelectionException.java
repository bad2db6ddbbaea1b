package io.stateward.savepoint.io;

/// A selector matches no operator or state, or several, or an argument is invalid for the snapshot.
public final class SelectionException extends SnapshotException {
  private static final long serialVersionUID = 1L;

  public SelectionException(String message) {
    super(message, null);
  }
}
