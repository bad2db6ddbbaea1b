package io.stateward.flink.backend;

import io.stateward.state.store.TableKind;
import java.util.Objects;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.CompositeTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.CommonOptionsKeys;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.CommonSerializerKeys;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializerSnapshot;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;

/// The serializer snapshots with which a state's rows were written: the stored form of a
/// [StateSerializers].
///
/// @param values the serializer snapshot of a value, list element or map value, without the
///   timestamp
record StateSerializerSnapshots(
    TableKind shape,
    @Nullable TypeSerializerSnapshot<?> mapKeys,
    TypeSerializerSnapshot<?> values,
    boolean hasTimestamps) {

  static StateSerializerSnapshots of(StateMetaInfoSnapshot state) {
    TypeSerializerSnapshot<?> stateSnapshot =
        getSerializerSnapshot(state, CommonSerializerKeys.VALUE_SERIALIZER);
    return state.getBackendStateType() == StateMetaInfoSnapshot.BackendStateType.PRIORITY_QUEUE
        ? new StateSerializerSnapshots(TableKind.SET, null, stateSnapshot, false)
        : of(StateSerializers.toShape(getStateType(state)), stateSnapshot);
  }

  static StateSerializerSnapshots of(TableKind shape, TypeSerializerSnapshot<?> stateSnapshot) {
    TypeSerializerSnapshot<?> mapKeys = null;
    TypeSerializerSnapshot<?> valueSnapshot = stateSnapshot;
    if (shape == TableKind.LIST || shape == TableKind.MAP) {
      TypeSerializerSnapshot<?>[] nested =
          ((CompositeTypeSerializerSnapshot<?, ?>) stateSnapshot).getNestedSerializerSnapshots();
      mapKeys = shape == TableKind.MAP ? nested[0] : null;
      valueSnapshot = nested[nested.length - 1];
    }
    valueSnapshot = FlinkAdapter.unwrapTtlAwareSnapshot(valueSnapshot);
    // The nested snapshots are those of the timestamp and of the value.
    return valueSnapshot instanceof TtlSerializerSnapshot<?> ttlSnapshot
        ? new StateSerializerSnapshots(
            shape, mapKeys, ttlSnapshot.getNestedSerializerSnapshots()[1], true)
        : new StateSerializerSnapshots(shape, mapKeys, valueSnapshot, false);
  }

  static StateDescriptor.Type getStateType(StateMetaInfoSnapshot state) {
    return StateDescriptor.Type.valueOf(state.getOption(CommonOptionsKeys.KEYED_STATE_TYPE));
  }

  static TypeSerializerSnapshot<?> getSerializerSnapshot(
      StateMetaInfoSnapshot state, CommonSerializerKeys key) {
    return Objects.requireNonNull(
        state.getTypeSerializerSnapshot(key),
        () -> "State '" + state.getName() + "' has no " + key);
  }

  /// Returns the serializer of one stored value, including its timestamp if it has one.
  TypeSerializer<?> restoreValueSerializer() {
    TypeSerializer<?> restored = values.restoreSerializer();
    return hasTimestamps ? new TtlSerializer<>(LongSerializer.INSTANCE, restored) : restored;
  }

  /// Returns the compatibility of `current` with the data that `previous` wrote.
  @SuppressWarnings("unchecked") // The call itself checks whether the types match.
  static <T> TypeSerializerSchemaCompatibility<T> resolveCompatibility(
      TypeSerializerSnapshot<T> current, TypeSerializerSnapshot<?> previous) {
    return current.resolveSchemaCompatibility((TypeSerializerSnapshot<T>) previous);
  }

  /// The serializer to use for a part of the rows' keys, whose bytes cannot be migrated.
  static <T> TypeSerializer<T> resolveKeySerializer(
      String description, TypeSerializer<T> current, TypeSerializerSnapshot<?> previous)
      throws StateMigrationException {
    TypeSerializerSchemaCompatibility<T> compatibility =
        resolveCompatibility(current.snapshotConfiguration(), previous);
    if (compatibility.isIncompatible() || compatibility.isCompatibleAfterMigration()) {
      throw new StateMigrationException(
          "The new %s (%s) must be compatible with the previous one (%s): keys cannot be migrated"
              .formatted(description, current, previous.restoreSerializer()));
    }
    return compatibility.isCompatibleWithReconfiguredSerializer()
        ? compatibility.getReconfiguredSerializer()
        : current;
  }
}
