package io.stateward.state.lookup;

import io.stateward.state.rocks.BackgroundThreads;
import io.stateward.state.rocks.RocksMemory;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/// The memory for block indexes and file filters that several stores share, and the thread that
/// builds the filters. Each reserved byte is taken from RocksDB's block cache. Thread-safe.
public final class LookupMemory implements AutoCloseable {
  /// The remainder is for RocksDB's own reads.
  private static final double MAX_RESERVED_FRACTION = 0.9;

  private static final double MAX_INDEX_FRACTION = 0.6;

  private final RocksMemory rocks;
  private final ExecutorService filterBuilder =
      BackgroundThreads.createExecutor("stateward-filter");
  private long indexBytes;
  private long filterBytes;
  private boolean closed;

  public LookupMemory(RocksMemory rocks) {
    this.rocks = rocks;
  }

  Executor getFilterBuilder() {
    return filterBuilder;
  }

  /// Returns whether indexes of `additionalBytes` more would be within their limit.
  synchronized boolean hasIndexCapacity(long additionalBytes) {
    return indexBytes + additionalBytes <= rocks.getTotalBytes() * MAX_INDEX_FRACTION;
  }

  /// Returns the bytes that filters may still reserve. It is negative if some must be freed.
  synchronized long getFreeBytes() {
    return (long) (rocks.getTotalBytes() * MAX_RESERVED_FRACTION) - indexBytes - filterBytes;
  }

  /// Reserves `bytes` for indexes, or releases them if negative.
  synchronized void addIndexBytes(long bytes) {
    indexBytes += bytes;
    resizeBlockCache();
  }

  /// Reserves `bytes` for filters, or releases them if negative.
  synchronized void addFilterBytes(long bytes) {
    filterBytes += bytes;
    resizeBlockCache();
  }

  /// Returns the bytes that indexes and filters have reserved.
  public synchronized long getReservedBytes() {
    return indexBytes + filterBytes;
  }

  private void resizeBlockCache() {
    if (!closed) {
      rocks.setBlockCacheCapacity(Math.max(0, rocks.getTotalBytes() - getReservedBytes()));
    }
  }

  /// Call this after closing the stores, and before closing the [RocksMemory].
  @Override
  public void close() {
    BackgroundThreads.shutDownAndWait(filterBuilder);
    synchronized (this) {
      closed = true;
    }
  }
}
