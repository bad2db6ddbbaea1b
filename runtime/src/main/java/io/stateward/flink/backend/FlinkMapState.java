package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.store.MapRows;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.jspecify.annotations.Nullable;

/// Flink's map state. It iterates in the order of the serialized keys, which SQL operators rely on.
final class FlinkMapState<K, N, M, V> extends FlinkState<K, N, Map<M, V>>
    implements InternalMapState<K, N, M, V> {
  private final MapRows<M, V> rows;

  FlinkMapState(Binding<K, N> binding) {
    super(binding);
    this.rows = createRows((MapSerializer<M, V>) getValueSerializer());
    binding
        .table()
        .setGroupLengthReaders(() -> binding.keys().createGroupLengthReader(binding.namespaces()));
  }

  /// With a TTL, `setValue` modifies only the entry object and not the state, as on Flink's
  /// backends.
  private MapRows<M, V> createRows(MapSerializer<M, V> map) {
    return new MapRows<>(
        binding.table().asSortedTable(),
        new SerializerCodec<>(map.getKeySerializer()),
        new SerializerCodec<>(map.getValueSerializer()),
        binding.expiry(),
        !binding.declaresTtl());
  }

  @Override
  public @Nullable V get(M mapKey) {
    return rows.get(buildRowKey(), mapKey);
  }

  @Override
  public boolean contains(M mapKey) {
    return rows.contains(buildRowKey(), mapKey);
  }

  @Override
  public void put(M mapKey, @Nullable V value) {
    rows.put(buildRowKey(), mapKey, value);
  }

  @Override
  public void putAll(@Nullable Map<M, V> entries) {
    if (entries != null) {
      entries.forEach(this::put);
    }
  }

  @Override
  public void remove(M mapKey) {
    rows.remove(buildRowKey(), mapKey);
  }

  @Override
  public Iterator<Map.Entry<M, V>> iterator() {
    return createIterator(buildRowKey(), entry -> entry);
  }

  /// Reads the key that is current when the iteration starts, as on Flink's RocksDB backend.
  @Override
  public Iterable<Map.Entry<M, V>> entries() {
    return this::iterator;
  }

  @Override
  public Iterable<M> keys() {
    return createView(Map.Entry::getKey);
  }

  @Override
  public Iterable<V> values() {
    return createView(Map.Entry::getValue);
  }

  @Override
  public boolean isEmpty() {
    return rows.isEmpty(buildRowKey());
  }

  @Override
  public void clear() {
    rows.clear(buildRowKey());
  }

  @Override
  byte @Nullable [] queryValue(Bytes key, TypeSerializer<Map<M, V>> serializer) throws IOException {
    MapSerializer<M, V> map = (MapSerializer<M, V>) serializer;
    Iterator<Map.Entry<M, V>> entries = iterateRows(createRows(map), key);
    return entries.hasNext()
        ? KvStateSerializer.serializeMap(
            () -> entries, map.getKeySerializer(), map.getValueSerializer())
        : null;
  }

  @SuppressWarnings("NullAway") // Flink's interface does not say that values may be null.
  private Iterator<Map.Entry<M, V>> iterateRows(MapRows<M, V> source, Bytes map) {
    return source.iterator(map);
  }

  /// As on Flink's RocksDB backend, the view is bound to the current key only without a TTL.
  private <T> Iterable<T> createView(Function<Map.Entry<M, V>, T> projection) {
    if (binding.declaresTtl()) {
      return () -> createIterator(buildRowKey(), projection);
    }
    Bytes map = buildRowKey().copy();
    return () -> createIterator(map, projection);
  }

  private <T> Iterator<T> createIterator(Bytes map, Function<Map.Entry<M, V>, T> projection) {
    Iterator<Map.Entry<M, V>> entries = iterateRows(rows, map);
    return new Iterator<T>() {
      @Override
      public boolean hasNext() {
        return entries.hasNext();
      }

      // Without a TTL, Flink's RocksDB backend returns null after the last entry.
      @Override
      @SuppressWarnings("NullAway")
      public T next() {
        return entries.hasNext() || binding.declaresTtl() ? projection.apply(entries.next()) : null;
      }

      @Override
      public void remove() {
        entries.remove();
      }
    };
  }
}
