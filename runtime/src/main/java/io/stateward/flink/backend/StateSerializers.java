package io.stateward.flink.backend;

import io.stateward.state.store.TableKind;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.jspecify.annotations.Nullable;

/// The component serializers of a value, list or map state.
///
/// @param mapKeys the serializer of map keys; null for any other shape
/// @param values the job's serializer of a value, list element or map value
/// @param addsTimestamps whether the store prefixes each value with a timestamp
record StateSerializers<T>(
    TableKind shape,
    @Nullable TypeSerializer<?> mapKeys,
    TypeSerializer<T> values,
    boolean addsTimestamps) {

  static StateSerializers<?> of(
      StateDescriptor.Type type, TypeSerializer<?> stateSerializer, boolean addsTimestamps) {
    TableKind shape = toShape(type);
    return switch (shape) {
      case LIST ->
          new StateSerializers<>(
              shape,
              null,
              ((ListSerializer<?>) stateSerializer).getElementSerializer(),
              addsTimestamps);
      case MAP -> {
        MapSerializer<?, ?> map = (MapSerializer<?, ?>) stateSerializer;
        yield new StateSerializers<>(
            shape, map.getKeySerializer(), map.getValueSerializer(), addsTimestamps);
      }
      case VALUE, SET -> new StateSerializers<>(shape, null, stateSerializer, addsTimestamps);
    };
  }

  static TableKind toShape(StateDescriptor.Type type) {
    return switch (type) {
      case VALUE, REDUCING, AGGREGATING -> TableKind.VALUE;
      case LIST -> TableKind.LIST;
      case MAP -> TableKind.MAP;
      default -> throw new IllegalArgumentException("State of type " + type + " is not supported");
    };
  }

  /// Whether stored values have timestamps: the store's, or those of Flink's TTL wrappers.
  boolean hasTimestamps() {
    return addsTimestamps || values instanceof TtlSerializer;
  }

  /// Returns the serializer of one stored value, including its timestamp if it has one.
  TypeSerializer<?> getStoredValueSerializer() {
    return addsTimestamps ? new TtlSerializer<>(LongSerializer.INSTANCE, values) : values;
  }

  /// Returns the serializer of the complete state that snapshots record.
  TypeSerializer<?> getStoredSerializer() {
    return wrapInCollection(getStoredValueSerializer());
  }

  /// Returns the serializer of the complete state that the job uses.
  TypeSerializer<?> getUserSerializer() {
    return wrapInCollection(values);
  }

  private TypeSerializer<?> wrapInCollection(TypeSerializer<?> elementSerializer) {
    if (mapKeys != null) {
      return new MapSerializer<>(mapKeys, elementSerializer);
    }
    return shape == TableKind.LIST ? new ListSerializer<>(elementSerializer) : elementSerializer;
  }
}
