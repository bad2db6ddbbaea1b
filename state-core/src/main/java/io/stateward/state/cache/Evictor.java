package io.stateward.state.cache;

import io.stateward.state.Bytes;
import java.util.List;

/// Keeps a cache within its memory limit by evicting the oldest page of the log.
///
/// While much of the log consists of superseded entries, all live entries are copied to the tail, a
/// few pages for each new page. So a working set that fits is never evicted, and a small one uses
/// little memory. Once live entries reach the limit, only those read since they were last copied
/// are retained, as in the CLOCK algorithm.
final class Evictor {
  /// The number of pages to compact for each new page, and to evict before entries that were read
  /// are evicted too.
  private static final int PAGES_PER_PASS = 6;

  /// Which entries are copied to the tail.
  enum RetentionMode {
    ALL,
    READ,
    NONE;

    boolean retainsEntry(LogEntry entry) {
      return this == ALL || (this == READ && entry.hasFlag(LogEntry.READ));
    }
  }

  private final CacheLog log;
  private final HashIndex index;
  private final RowHintTable hints;
  private final Flusher flusher;
  private final List<CachedTable> tables;
  private final Bytes key = new Bytes();
  private boolean full;

  Evictor(
      CacheLog log,
      HashIndex index,
      RowHintTable hints,
      Flusher flusher,
      List<CachedTable> tables) {
    this.log = log;
    this.index = index;
    this.hints = hints;
    this.flusher = flusher;
    this.tables = tables;
  }

  long getUsedBytes() {
    return log.getAllocatedBytes() + getIndexBytes();
  }

  void shrinkTo(long limit) {
    // With one threshold, a state that does not fit would stay at it and be copied continually.
    full = log.getLiveBytes() + getIndexBytes() >= (full ? limit / 2 : limit - limit / 4);
    for (int i = 0; i < PAGES_PER_PASS && shouldCompactLog(limit); i++) {
      evictOldestPage(RetentionMode.ALL);
    }
    for (int i = 0; getUsedBytes() > limit && log.getOldestPageEnd() > log.getHead(); i++) {
      evictOldestPage(i < PAGES_PER_PASS ? RetentionMode.READ : RetentionMode.NONE);
    }
  }

  /// Returns whether live entries are evicted instead of copied.
  boolean isFull() {
    return full;
  }

  private long getIndexBytes() {
    return index.getSizeBytes() + hints.getSizeBytes();
  }

  private boolean shouldCompactLog(long limit) {
    long pageEnd = log.getOldestPageEnd();
    boolean mostlySuperseded = flusher.getFlushedAddress() - log.getHead() > 3 * log.getLiveBytes();
    boolean nearlyFull = getUsedBytes() > limit - limit / 8 && !full;
    return (mostlySuperseded || nearlyFull)
        && pageEnd > log.getHead()
        && pageEnd <= flusher.getFlushedAddress();
  }

  private void evictOldestPage(RetentionMode retention) {
    long pageEnd = log.getOldestPageEnd();
    flusher.flushUpTo(pageEnd);
    for (long address = log.getHead(); address < pageEnd; ) {
      LogEntry entry = log.getEntry(address);
      address += entry.getSize();
      if (entry.hasFlag(LogEntry.LIVE)) {
        key.clear();
        entry.copyKeyTo(key);
        tables.get(entry.getTableId()).evict(entry, key, retention);
      }
    }
    log.freeOldestPage();
  }
}
