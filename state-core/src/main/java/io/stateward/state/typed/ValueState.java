package io.stateward.state.typed;

import io.stateward.state.store.ValueRows;
import java.util.Objects;
import java.util.Optional;

/// A value for each key.
public final class ValueState<K, V> {
  private final ValueRows<V> rows;
  private final KeyEncoder<K> keys;

  ValueState(ValueRows<V> rows, KeyEncoder<K> keys) {
    this.rows = rows;
    this.keys = keys;
  }

  /// The same state in another namespace, where each key has a value of its own.
  public ValueState<K, V> in(String namespace) {
    return new ValueState<>(rows, keys.withNamespace(namespace));
  }

  public Optional<V> get(K key) {
    return Optional.ofNullable(rows.get(keys.encode(key)));
  }

  public void put(K key, V value) {
    rows.put(keys.encode(key), Objects.requireNonNull(value, "A value cannot be null"));
  }

  public void clear(K key) {
    rows.clear(keys.encode(key));
  }
}
