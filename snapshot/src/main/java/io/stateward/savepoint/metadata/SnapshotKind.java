package io.stateward.savepoint.metadata;

import java.util.Locale;

/// Whether a snapshot is a checkpoint or a savepoint, and the savepoint's format.
public enum SnapshotKind {
  CANONICAL_SAVEPOINT,
  NATIVE_SAVEPOINT,
  CHECKPOINT;

  /// The name in JSON, such as `native-savepoint`.
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
