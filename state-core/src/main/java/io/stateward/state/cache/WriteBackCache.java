package io.stateward.state.cache;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import io.stateward.state.lookup.LookupMemory;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.WriterThread;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/// The cache of one database. The package documentation describes its design.
public final class WriteBackCache implements AutoCloseable {
  private static final int MIN_PAGE_BYTES = 256;
  private static final int MAX_PAGE_BYTES = 256 << 10;
  private static final int MIN_PAGES = 256;

  /// The limits of one flush, which bound the latency of a checkpoint and the heap for sorting.
  private static final long MAX_FLUSH_BYTES = 64 << 20;

  private static final long MAX_FLUSH_ROWS = 800_000;
  private static final long MAX_FLUSHED_RANGE_BYTES = 256 << 20;
  private static final long MAX_CACHED_VALUE_BYTES = 32 << 20;

  private static final int MAX_QUEUED_FLUSHES = 2;
  private static final Duration BUSY_DURATION = Duration.ofSeconds(5);
  private static final int MAX_TABLES = 1 << 16;

  final CacheLog log;
  final HashIndex index;
  final RowHintTable hints;
  final Flusher flusher;
  final LookupMemory lookupMemory;

  private final List<CachedTable> tables = new CopyOnWriteArrayList<>();
  private final Evictor evictor;
  private final CacheBudget.Allocation allocation;

  private volatile long limitBytes;
  private volatile long usedBytes;
  private volatile long busyUntilNanos = System.nanoTime();

  /// The end address of the log at the last memory check.
  private long checkedEnd;

  /// The end address of the last bulk-loaded row that is not indexed.
  private long loadedEnd;

  private boolean closed;

  public WriteBackCache(CacheBudget budget, LookupMemory lookupMemory, WriterThread writer) {
    long pageSize = Long.highestOneBit(budget.getTotalBytes() / MIN_PAGES);
    log = new CacheLog(Math.clamp(pageSize, MIN_PAGE_BYTES, MAX_PAGE_BYTES));
    index = new HashIndex(log);
    hints = new RowHintTable(log);
    this.lookupMemory = lookupMemory;
    flusher = new Flusher(log, writer, tables);
    evictor = new Evictor(log, index, hints, flusher, tables);
    allocation = budget.registerCache();
    limitBytes = allocation.updateLimit(0);
  }

  /// Creates the cache of a value or list table. All later writes to `rocks` must go through it.
  public synchronized CachedPointTable createPointTable(RocksTable rocks) {
    return registerTable(new CachedPointTable(this, tables.size(), rocks));
  }

  /// Creates the cache of a map or timer table. All later writes to `rocks` must go through it.
  public synchronized CachedSortedTable createSortedTable(RocksTable rocks) {
    return registerTable(new CachedSortedTable(this, tables.size(), rocks));
  }

  private <T extends CachedTable> T registerTable(T table) {
    if (tables.size() == MAX_TABLES) {
      throw new StateException("The number of states exceeds the limit of " + MAX_TABLES);
    }
    tables.add(table);
    return table;
  }

  /// Queues all previous writes on the writer thread, and does not wait for them.
  public synchronized void startFlush() {
    checkOpen();
    flusher.startFlush();
  }

  /// Returns whether the volume of writes has recently started a flush. Any thread may call this.
  public boolean isBusy() {
    return System.nanoTime() - busyUntilNanos < 0;
  }

  /// Blocks until RocksDB has all previous writes.
  public synchronized void flush() {
    checkOpen();
    flusher.flushUpTo(log.getTail());
  }

  /// Blocks until all bulk-loaded rows are readable. Their flush continues in the background.
  public synchronized void finishLoading() {
    startFlush();
    flusher.flushUpTo(loadedEnd);
  }

  /// Flushes the cache, and then evicts every row.
  public synchronized void invalidate() {
    flush();
    index.clear();
    log.clear();
    evictor.shrinkTo(limitBytes);
    usedBytes = evictor.getUsedBytes();
    tables.forEach(table -> table.complete = false);
  }

  /// The native memory in use.
  public synchronized long getUsedBytes() {
    return evictor.getUsedBytes();
  }

  /// Returns slightly outdated counters. It does not block, and any thread may call it.
  public CacheStatistics getStatistics() {
    return new CacheStatistics(
        tables.stream().mapToLong(table -> table.hitCount).sum(),
        tables.stream().mapToLong(table -> table.missCount).sum(),
        tables.stream().mapToLong(table -> table.evictionCount).sum(),
        usedBytes,
        limitBytes,
        flusher.getFlushNanos(),
        flusher.getStallNanos());
  }

  @Nullable LogEntry find(int table, Bytes key) {
    checkOpen();
    return index.find(table, key);
  }

  long getLimitBytes() {
    return limitBytes;
  }

  void checkOpen() {
    if (closed) {
      throw new StateException("The state store is closed");
    }
  }

  /// Returns whether `value` is at most 1/8 of the cache limit and at most
  /// [#MAX_CACHED_VALUE_BYTES].
  boolean isCacheable(Bytes value) {
    return value.length() <= Math.min(limitBytes / 8, MAX_CACHED_VALUE_BYTES);
  }

  /// Returns whether adding a row would evict a live one.
  boolean isFull() {
    return evictor.isFull();
  }

  /// Must be called at the end of each operation that may have grown the log. It moves and evicts
  /// entries, which invalidates all entry views.
  void finishWrite() {
    enforceMemoryLimit(MAX_QUEUED_FLUSHES);
  }

  /// Like [#finishWrite], but no checkpoint is pending, so only memory limits the flush queue.
  ///
  /// @param bypassesIndex whether the row is readable only after it is flushed
  void finishLoad(boolean bypassesIndex) {
    if (bypassesIndex) {
      loadedEnd = log.getTail();
    }
    enforceMemoryLimit(Integer.MAX_VALUE);
  }

  private void enforceMemoryLimit(int maxQueuedFlushes) {
    if (log.getEnd() != checkedEnd) {
      limitBytes = Math.min(allocation.updateLimit(evictor.getUsedBytes()), CacheLog.MAX_BYTES);
      if (isFlushDue()) {
        busyUntilNanos = System.nanoTime() + BUSY_DURATION.toNanos();
        flusher.startFlush();
        flusher.limitBacklog(maxQueuedFlushes);
      }
      evictor.shrinkTo(limitBytes);
      usedBytes = evictor.getUsedBytes();
      checkedEnd = log.getEnd();
    }
  }

  /// The range that is being flushed cannot be evicted, so it must be a small part of the log.
  private boolean isFlushDue() {
    long rangeBytes = log.getTail() - log.getFrozenAddress();
    return log.getDirtyBytes() >= Math.min(limitBytes / 3, MAX_FLUSH_BYTES)
        || log.getDirtyCount() >= MAX_FLUSH_ROWS
        || rangeBytes >= Math.min(limitBytes / 5 * 2, MAX_FLUSHED_RANGE_BYTES);
  }

  /// Frees the memory, without flushing. The writer thread must have ended.
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      usedBytes = 0;
      index.free();
      hints.free();
      tables.forEach(table -> table.reader.close());
      log.clear();
      allocation.unregister();
    }
  }
}
