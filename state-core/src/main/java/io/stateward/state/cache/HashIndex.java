package io.stateward.state.cache;

import io.stateward.state.Bytes;
import io.stateward.state.memory.KeyHasher;
import io.stateward.state.memory.NativeLongArray;
import org.jspecify.annotations.Nullable;

/// Finds an entry by table and key, with linear probing over off-heap slots. A slot holds a 32-bit
/// hash and a reference into the [CacheLog]. A probe reads an entry only if the hash matches, and
/// resizing reads no entry.
final class HashIndex {
  private static final int INITIAL_CAPACITY = 16;

  private final CacheLog log;

  private NativeLongArray slots = new NativeLongArray(INITIAL_CAPACITY);
  private int capacity = INITIAL_CAPACITY;
  private int size;

  /// The slot at which the last [#find] ended, and the hash that it searched for.
  private int slot;

  private int hash;

  HashIndex(CacheLog log) {
    this.log = log;
  }

  long getSizeBytes() {
    return slots.getSizeBytes();
  }

  @Nullable LogEntry find(int table, Bytes key) {
    // Never 0, which marks an empty slot.
    hash = (int) (KeyHasher.of(table, key) >>> Integer.SIZE) | 1;
    for (slot = getInitialSlot(hash); ; slot = getNextSlot(slot)) {
      long word = slots.get(slot);
      if (word == 0) {
        return null;
      }
      if ((int) (word >>> Integer.SIZE) == hash) {
        LogEntry entry = log.resolveReference((int) word);
        if (entry.getTableId() == table && entry.compareKey(key, 0) == 0) {
          return entry;
        }
      }
    }
  }

  /// Maps the key of the last [#find] to `entry`.
  void set(LogEntry entry) {
    boolean isNew = slots.get(slot) == 0;
    long word = (long) hash << Integer.SIZE | Integer.toUnsignedLong(CacheLog.toReference(entry));
    slots.set(slot, word);
    if (isNew && ++size > capacity - capacity / 4) {
      grow();
    }
  }

  /// Removes the key that the last [#find] found or [#set] added, by backward-shift deletion.
  void remove() {
    int gap = slot;
    for (int probeSlot = getNextSlot(gap); ; probeSlot = getNextSlot(probeSlot)) {
      long word = slots.get(probeSlot);
      if (word == 0) {
        break;
      }
      int initialSlot = getInitialSlot((int) (word >>> Integer.SIZE));
      boolean staysReachable =
          gap <= probeSlot
              ? (gap < initialSlot && initialSlot <= probeSlot)
              : (gap < initialSlot || initialSlot <= probeSlot);
      if (!staysReachable) {
        slots.set(gap, word);
        gap = probeSlot;
      }
    }
    slots.set(gap, 0);
    size--;
  }

  void clear() {
    slots.clear();
    size = 0;
  }

  void free() {
    slots.free();
  }

  private void grow() {
    NativeLongArray old = slots;
    int oldCapacity = capacity;
    int oldSlot = slot;
    slots = new NativeLongArray(capacity + capacity / 2);
    capacity += capacity / 2;
    for (int i = 0; i < oldCapacity; i++) {
      long word = old.get(i);
      if (word != 0) {
        int probeSlot = getInitialSlot((int) (word >>> Integer.SIZE));
        while (slots.get(probeSlot) != 0) {
          probeSlot = getNextSlot(probeSlot);
        }
        slots.set(probeSlot, word);
        slot = i == oldSlot ? probeSlot : slot;
      }
    }
    old.free();
  }

  private int getInitialSlot(int hash) {
    return (int) ((Integer.toUnsignedLong(hash) * capacity) >>> Integer.SIZE);
  }

  private int getNextSlot(int probeSlot) {
    return probeSlot + 1 == capacity ? 0 : probeSlot + 1;
  }
}
