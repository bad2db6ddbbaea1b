package io.stateward.state.typed;

import io.stateward.state.store.ListRows;
import java.util.List;

/// A list for each key. With a TTL, its elements expire individually.
public final class ListState<K, E> {
  private final ListRows<E> rows;
  private final KeyEncoder<K> keys;

  ListState(ListRows<E> rows, KeyEncoder<K> keys) {
    this.rows = rows;
    this.keys = keys;
  }

  /// The same state in another namespace, where each key has a list of its own.
  public ListState<K, E> in(String namespace) {
    return new ListState<>(rows, keys.withNamespace(namespace));
  }

  /// The elements, oldest first. Changing the result does not change the state.
  public List<E> get(K key) {
    return rows.get(keys.encode(key));
  }

  /// Appends without reading the list.
  public void add(K key, E element) {
    addAll(key, List.of(element));
  }

  public void addAll(K key, List<? extends E> elements) {
    rows.addAll(keys.encode(key), elements);
  }

  public void replace(K key, List<? extends E> elements) {
    rows.replace(keys.encode(key), elements);
  }

  public void clear(K key) {
    rows.clear(keys.encode(key));
  }
}
