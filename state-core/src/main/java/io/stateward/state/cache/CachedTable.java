package io.stateward.state.cache;

import io.stateward.state.Bytes;
import io.stateward.state.lookup.TableReader;
import io.stateward.state.rocks.RocksTable;
import org.jspecify.annotations.Nullable;

/// The base class of the two kinds of cached table.
public abstract sealed class CachedTable permits CachedPointTable, CachedSortedTable {
  private static final int ADMISSIONS_PER_HIT = 8;
  private static final int MAX_ADMISSION_CREDITS = 1 << 16;
  private static final int READS_PER_FREE_ADMISSION = 16;
  private static final int MAX_RESERVED_VALUE_BYTES = 128;

  final WriteBackCache cache;
  final CacheLog log;
  final HashIndex index;
  final Flusher flusher;
  final RocksTable rocks;
  final TableReader reader;
  final int id;

  /// Whether a key that is absent from the index is known to have no rows.
  boolean complete;

  int lastValueLength;

  /// Read by other threads without the cache's monitor, for metrics.
  long hitCount;

  long missCount;
  long evictionCount;

  private long creditedHitCount;
  private long admissionCredits;
  private int rejectionCount;

  CachedTable(WriteBackCache cache, int id, RocksTable rocks) {
    this.cache = cache;
    this.log = cache.log;
    this.index = cache.index;
    this.flusher = cache.flusher;
    this.id = id;
    this.rocks = rocks;
    this.reader = new TableReader(rocks, cache.lookupMemory);
    this.complete = rocks.isEmpty();
  }

  /// Returns the reader that serves this table's misses.
  public final TableReader getReader() {
    return reader;
  }

  /// Bulk-loads a row, in any order. The table must not have been read yet, and must not contain
  /// `key`. Reads may start after [WriteBackCache#finishLoading].
  public abstract void load(Bytes key, Bytes value);

  /// Evicts a live, flushed entry at the head of the log, or copies it to the tail.
  abstract void evict(LogEntry entry, Bytes key, Evictor.RetentionMode retention);

  final void recordHit() {
    hitCount++;
  }

  final void recordMiss() {
    missCount++;
  }

  final void recordEviction() {
    evictionCount++;
  }

  /// Appends an entry for a row that RocksDB has, or a tombstone if `value` is null. A write
  /// usually follows the read of an absent key, so a tombstone has capacity for a typical value.
  final LogEntry addCleanRow(Bytes key, @Nullable Bytes value, long link) {
    if (value == null) {
      int capacity = lastValueLength <= MAX_RESERVED_VALUE_BYTES ? lastValueLength : 0;
      return log.add(id, LogEntry.TOMBSTONE, 0, key, capacity, link);
    }
    LogEntry entry = log.add(id, LogEntry.VALUE, 0, key, value.length(), link);
    entry.setValue(value);
    return entry;
  }

  /// Returns whether to cache what a miss reads. In a full cache this evicts other rows, which is
  /// beneficial only if it is read again. So each hit adds admission credits, and without credits
  /// one read in [#READS_PER_FREE_ADMISSION] is admitted.
  final boolean tryAdmit() {
    if (!cache.isFull()) {
      return true;
    }
    admissionCredits =
        Math.min(
            admissionCredits + (hitCount - creditedHitCount) * ADMISSIONS_PER_HIT,
            MAX_ADMISSION_CREDITS);
    creditedHitCount = hitCount;
    if (admissionCredits > 0) {
      admissionCredits--;
      return true;
    }
    return ++rejectionCount % READS_PER_FREE_ADMISSION == 0;
  }
}
