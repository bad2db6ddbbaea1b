package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.Metadata;
import java.util.stream.Stream;

/// The format in which an operator's keyed state is written.
///
/// Canonical savepoints were introduced in Flink 1.13. Earlier releases reject their handle tag,
/// and each of their backends restores only its own layout.
enum KeyedLayout {
  /// Any backend of Flink 1.13 or later restores it.
  CANONICAL,
  /// The canonical layout under the older handle tag, which any release's RocksDB backend restores.
  LEGACY_ROCKSDB,
  /// Any release's heap backend restores it.
  LEGACY_HEAP;

  /// The legacy layout of the backend that wrote `operator`.
  static KeyedLayout ofBackend(Operator operator) {
    return operator.parts().stream()
            .anyMatch(part -> part instanceof StatePartition.Keyed keyed && keyed.heap())
        ? LEGACY_HEAP
        : LEGACY_ROCKSDB;
  }

  /// Whether `metadata` proves that Flink 1.13 or later wrote it. Releases 1.11 to 1.15 share
  /// version 3, and nothing distinguishes a checkpoint of 1.13 or 1.14 from one of 1.12.
  static boolean supportsCanonical(Metadata metadata) {
    return metadata.version() > 3
        || metadata.operators().stream()
            .flatMap(operator -> operator.subtasks().stream())
            .flatMap(subtask -> Stream.of(subtask.keyedState(), subtask.rawKeyedState()))
            .anyMatch(handle ->
                switch (handle) {
                  case null -> false;
                  case KeyedHandle.KeyGroups grouped -> grouped.savepoint() || grouped.id() != null;
                  case KeyedHandle.Incremental database -> database.id() != null;
                  case KeyedHandle.Changelog _ -> true;
                });
  }
}
