package io.stateward.state.cache;

import io.stateward.state.Bytes;
import io.stateward.state.memory.KeyHasher;
import io.stateward.state.memory.NativeLongArray;
import org.jspecify.annotations.Nullable;

/// A direct-mapped table of the addresses of recently used rows of large groups. A hit costs two
/// random memory accesses, where the binary search of a [GroupIndex] costs about ten.
///
/// A hint is never removed. Log addresses are not reused, so a stale one is either before the head
/// or that of an entry that is no longer live.
final class RowHintTable {
  private static final int INITIAL_CAPACITY = 16;

  /// A slot has an address divided by eight, and above it some bits of the key's hash.
  private static final long ADDRESS_MASK = (1L << 52) - 1;

  private final CacheLog log;
  private NativeLongArray slots = new NativeLongArray(INITIAL_CAPACITY);

  /// The number of existing rows that had no hint, since the table last grew.
  private int missCount;

  /// The hash of the last [#find].
  private long hash;

  RowHintTable(CacheLog log) {
    this.log = log;
  }

  long getSizeBytes() {
    return slots.getSizeBytes();
  }

  /// Returns the live row or tombstone of `key`, or null if there is no hint for one.
  @Nullable LogEntry find(int table, Bytes key) {
    hash = KeyHasher.of(table, key);
    long word = slots.get(getSlot());
    long address = (word & ADDRESS_MASK) << 3;
    if (word == 0 || ((word ^ hash) & ~ADDRESS_MASK) != 0 || address < log.getHead()) {
      return null;
    }
    LogEntry entry = log.getEntry(address);
    return entry.hasFlag(LogEntry.LIVE)
            && entry.getTableId() == table
            && entry.compareKey(key, 0) == 0
        ? entry
        : null;
  }

  /// Maps the key of the last [#find] to `row`.
  void set(LogEntry row) {
    if (row.address() >>> 3 <= ADDRESS_MASK) {
      slots.set(getSlot(), (hash & ~ADDRESS_MASK) | row.address() >>> 3);
    }
  }

  /// Records that the last [#find] missed an existing row. Only such misses grow the table, so it
  /// stays small if no row is used twice.
  ///
  /// @param limitBytes the memory limit of the cache
  void recordMiss(long limitBytes) {
    if (++missCount >= slots.length() / 4) {
      missCount = 0;
      if (2 * getSizeBytes() <= Math.min(log.getLiveBytes() / 2, limitBytes / 32)) {
        grow();
      }
    }
  }

  void free() {
    slots.free();
  }

  /// A slot does not store the next bit of its hash, so it is copied to both candidates.
  private void grow() {
    NativeLongArray old = slots;
    slots = new NativeLongArray(2 * old.length());
    for (int slot = 0; slot < slots.length(); slot++) {
      slots.set(slot, old.get(slot & (old.length() - 1)));
    }
    old.free();
  }

  private int getSlot() {
    return (int) hash & (slots.length() - 1);
  }
}
