package io.stateward.state.store;

import io.stateward.state.Bytes;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Iterates over the visible entries of one map. Keys and values are decoded lazily.
final class MapIterator<K, V> implements Iterator<Map.Entry<K, @Nullable V>> {
  private final MapRows<K, V> map;
  private final PrefixIterator scan;
  private @Nullable StoredEntry nextEntry;
  private @Nullable StoredEntry currentEntry;

  MapIterator(MapRows<K, V> map, PrefixIterator scan) {
    this.map = map;
    this.scan = scan;
  }

  @Override
  public boolean hasNext() {
    while (nextEntry == null && scan.advance()) {
      map.trackIfPartial(scan);
      StoredEntry entry = new StoredEntry(scan.getKey(), scan.getValue());
      nextEntry =
          map.applyTtlOnRead(entry.storedKey, scan.getGroupLength(), entry.storedValue)
              ? entry
              : null;
    }
    return nextEntry != null;
  }

  @Override
  public Map.Entry<K, @Nullable V> next() {
    StoredEntry entry = hasNext() ? nextEntry : null;
    if (entry == null) {
      throw new NoSuchElementException();
    }
    nextEntry = null;
    currentEntry = entry;
    return entry;
  }

  @Override
  public void remove() {
    if (currentEntry == null || currentEntry.removed) {
      throw new IllegalStateException("remove() must follow next()");
    }
    currentEntry.removed = true;
    map.deleteRow(currentEntry.storedKey, scan.getGroupLength());
  }

  private final class StoredEntry implements Map.Entry<K, @Nullable V> {
    private final Bytes storedKey;
    private final Bytes storedValue;
    private @Nullable K key;
    private @Nullable V value;
    private boolean decoded;
    private boolean removed;

    StoredEntry(Bytes storedKey, Bytes storedValue) {
      this.storedKey = storedKey;
      this.storedValue = storedValue;
    }

    @Override
    public K getKey() {
      if (key == null) {
        key =
            map.keys.read(
                new Bytes(
                    storedKey.array(), storedKey.start() + scan.getGroupLength(), storedKey.end()));
      }
      return key;
    }

    @Override
    public @Nullable V getValue() {
      if (removed && map.entriesWriteThrough) {
        return null;
      }
      if (!decoded) {
        value = map.decodeValue(storedValue);
        decoded = true;
      }
      return value;
    }

    @Override
    public @Nullable V setValue(@Nullable V newValue) {
      V old = getValue();
      if (map.entriesWriteThrough) {
        if (removed) {
          throw new IllegalStateException("The entry has been removed");
        }
        map.writeRow(storedKey, scan.getGroupLength(), newValue);
      }
      value = newValue;
      return old;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Map.Entry<?, ?> entry
          && Objects.equals(getKey(), entry.getKey())
          && Objects.equals(getValue(), entry.getValue());
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(getKey()) ^ Objects.hashCode(getValue());
    }

    @Override
    public String toString() {
      return getKey() + "=" + getValue();
    }
  }
}
