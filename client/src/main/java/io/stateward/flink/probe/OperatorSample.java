package io.stateward.flink.probe;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A bounded sample of one stored operator's rows.
///
/// @param states more than one has the same `stateIndex` if subtasks stored different serializers
/// @param heapKeyGroups key groups whose rows only the job's classes can delimit
@SuppressWarnings("ArrayRecordComponent") // Never changed, and never compared.
public record OperatorSample(
    int maxParallelism, List<StateSample> states, List<HeapKeyGroup> heapKeyGroups)
    implements Serializable {

  /// Rows of one state that were written with the same serializers.
  ///
  /// @param stateIndex the index of the stored state, among those given to the probe
  /// @param keySerializer the snapshot of the operator's key serializer; null for operator state
  /// @param header the header of an uncompressed stream that holds only this state
  public record StateSample(
      int stateIndex,
      StateSchema schema,
      byte @Nullable [] keySerializer,
      byte[] header,
      List<Row> rows)
      implements Serializable {
    StateSample withRows(List<Row> newRows) {
      return new StateSample(stateIndex, schema, keySerializer, header, newRows);
    }

    /// Whether `schemas` have this keyed state and its key, with the same serializer snapshots.
    boolean hasSerializersOf(List<StateSchema> schemas) {
      return schemas.stream().anyMatch(schema::hasSameSerializers)
          && schemas.stream()
              .filter(StateSchema::isKey)
              .anyMatch(
                  key -> Arrays.equals(key.serializers().get(StateSchema.KEY), keySerializer));
    }
  }

  /// A record in the canonical layout.
  ///
  /// @param keyGroup -1 for operator state
  /// @param key without the key-group prefix
  /// @param truncated whether `value` is only a prefix of a list or a broadcast map
  public record Row(int keyGroup, byte[] key, byte[] value, boolean truncated)
      implements Serializable {}

  /// The uncompressed contents of a key group in the heap backend's layout.
  ///
  /// @param sampleIndexes for each state id in `bytes`, its index in [OperatorSample#states]
  /// @param truncated whether `bytes` is only a prefix
  public record HeapKeyGroup(
      int keyGroup, List<Integer> sampleIndexes, byte[] bytes, boolean truncated)
      implements Serializable {}
}
