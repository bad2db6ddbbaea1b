package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import io.stateward.state.store.StateTable;
import io.stateward.state.store.TtlPolicy;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/// The base class of keyed states: the current key and namespace, and queryable state.
///
/// @param <V> the complete value; for a list or a map, the collection type
abstract class FlinkState<K, N, V> implements InternalKvState<K, N, V> {
  /// The dependencies of a state.
  ///
  /// @param expiry the TTL to apply on reads and writes
  /// @param declaresTtl whether the job's descriptor has a TTL, regardless of configured overrides.
  ///   Flink's states then have slightly different semantics, on which the job may depend
  record Binding<K, N>(
      CompositeKeyCodec<K> keys,
      TypeSerializer<N> namespaces,
      StateSerializers<?> layout,
      StateTable table,
      TtlPolicy expiry,
      boolean declaresTtl) {
    @SuppressWarnings("unchecked") // The descriptor that the layout came from has this type.
    <T> Codec<T> createValueCodec() {
      return new SerializerCodec<>((TypeSerializer<T>) layout.values());
    }
  }

  final Binding<K, N> binding;

  @SuppressWarnings("NullAway.Init") // Flink sets it before each use.
  private N namespace;

  FlinkState(Binding<K, N> binding) {
    this.binding = binding;
  }

  /// Returns the row key of the current key and namespace. Valid until the next access to any
  /// state.
  final Bytes buildRowKey() {
    return buildRowKey(namespace);
  }

  final Bytes buildRowKey(N otherNamespace) {
    return binding.keys().buildRowKey(otherNamespace, binding.namespaces());
  }

  final List<Bytes> buildRowKeys(@Nullable Collection<N> namespaces) {
    return namespaces == null
        ? List.of()
        : namespaces.stream()
            .filter(Objects::nonNull)
            .map(source -> buildRowKey(source).copy())
            .toList();
  }

  @Override
  public final void setCurrentNamespace(N newNamespace) {
    namespace = newNamespace;
  }

  @Override
  public final TypeSerializer<K> getKeySerializer() {
    return binding.keys().serializer;
  }

  @Override
  public final TypeSerializer<N> getNamespaceSerializer() {
    return binding.namespaces();
  }

  @Override
  @SuppressWarnings("unchecked") // The descriptor that the layout came from has this type.
  public final TypeSerializer<V> getValueSerializer() {
    return (TypeSerializer<V>) binding.layout().getUserSerializer();
  }

  /// Serves queryable state, on a thread other than the task's.
  @Override
  public final byte @Nullable [] getSerializedValue(
      byte[] keyAndNamespace,
      TypeSerializer<K> keys,
      TypeSerializer<N> namespaces,
      TypeSerializer<V> values)
      throws IOException {
    if (binding.expiry().getTtl() != null) {
      throw new FlinkRuntimeException(
          "State with a TTL cannot be queried, on any of Flink's backends");
    }
    Tuple2<K, N> requested =
        KvStateSerializer.deserializeKeyAndNamespace(keyAndNamespace, keys, namespaces);
    return queryValue(
        binding.keys().copyWithKey(requested.f0, keys).buildRowKey(requested.f1, namespaces),
        values);
  }

  /// Values and lists are stored in the form that queries return.
  byte @Nullable [] queryValue(Bytes key, TypeSerializer<V> values) throws IOException {
    Bytes value = new Bytes();
    return binding.table().asPointTable().get(key, value) ? value.toArray() : null;
  }

  /// Only the heap backend supports incremental cleanup; null disables it in Flink's TTL wrappers.
  @Override
  public final @Nullable StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(
      int batchSize) {
    return null;
  }
}
