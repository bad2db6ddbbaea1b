package io.stateward.savepoint.io;

import org.jspecify.annotations.Nullable;

/// A rewrite cannot apply an edit to this snapshot without losing or corrupting state.
public final class EditRejectedException extends SnapshotException {
  private static final long serialVersionUID = 1L;

  public EditRejectedException(String message) {
    super(message, null);
  }

  public EditRejectedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
