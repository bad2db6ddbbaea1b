package io.stateward.state.typed;

import io.stateward.state.store.MapRows;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;

/// A map for each key. With a TTL, its entries expire individually.
public final class MapState<K, M, V> {
  private final MapRows<M, V> rows;
  private final KeyEncoder<K> keys;

  MapState(MapRows<M, V> rows, KeyEncoder<K> keys) {
    this.rows = rows;
    this.keys = keys;
  }

  /// The same state in another namespace, where each key has a map of its own.
  public MapState<K, M, V> in(String namespace) {
    return new MapState<>(rows, keys.withNamespace(namespace));
  }

  public Optional<V> get(K key, M mapKey) {
    return Optional.ofNullable(rows.get(keys.encode(key), mapKey));
  }

  public void put(K key, M mapKey, V value) {
    rows.put(keys.encode(key), mapKey, Objects.requireNonNull(value, "A value cannot be null"));
  }

  public void remove(K key, M mapKey) {
    rows.remove(keys.encode(key), mapKey);
  }

  /// Calls `action` for each entry, in the order of the serialized map keys. `action` may modify
  /// the map, but the iteration may miss changes to later entries.
  public void forEach(K key, BiConsumer<? super M, ? super V> action) {
    rows.iterator(keys.encode(key))
        .forEachRemaining(
            entry -> action.accept(entry.getKey(), Objects.requireNonNull(entry.getValue())));
  }

  public boolean isEmpty(K key) {
    return rows.isEmpty(keys.encode(key));
  }

  public void clear(K key) {
    rows.clear(keys.encode(key));
  }
}
