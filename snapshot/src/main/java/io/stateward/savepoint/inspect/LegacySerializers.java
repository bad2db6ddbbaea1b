package io.stateward.savepoint.inspect;

import io.stateward.common.Internal;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.type.SerializerSnapshotReader;
import io.stateward.savepoint.type.StoredType;
import java.util.Objects;
import java.util.stream.Stream;

/// Finds state in the serializer snapshot format that Flink used before 1.8.
@Internal
public final class LegacySerializers {
  /// The error text for state in that format.
  public static final String ERROR_MESSAGE =
      "its serializer snapshots have a format older than Flink 1.8, which Flink 1.17 and later"
          + " cannot restore";

  /// How to convert such state.
  public static final String REMEDY =
      "Restore the job on Flink 1.8 to 1.16 with serializers that implement"
          + " TypeSerializerSnapshot, and take a new savepoint.";

  private LegacySerializers() {}

  public static boolean areUsedBy(Operator operator) {
    return operator.states().stream()
        .flatMap(state -> Stream.of(state.keyType(), state.namespaceType(), state.type()))
        .filter(Objects::nonNull)
        .flatMap(StoredType::streamTypes)
        .anyMatch(type ->
            type instanceof StoredType.Opaque opaque && SerializerSnapshotReader.isLegacy(opaque));
  }
}
