package io.stateward.state.typed;

/// Keeps the first record of each key. `DeduplicationMode` determines when a key expires.
public final class Deduplicator<K> {
  private final ValueState<K, Boolean> seen;

  Deduplicator(ValueState<K, Boolean> seen) {
    this.seen = seen;
  }

  /// Marks `key` as seen, and returns whether it was not seen before.
  public boolean isFirst(K key) {
    boolean first = seen.get(key).isEmpty();
    if (first) {
      seen.put(key, true);
    }
    return first;
  }
}
