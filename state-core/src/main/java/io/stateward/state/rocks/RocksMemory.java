package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.invoke.MethodHandle;
import org.rocksdb.LRUCache;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/// The block cache that several databases share. Indexes, filters and memtables count against it.
public final class RocksMemory implements AutoCloseable {
  private static final double INDEX_AND_FILTER_FRACTION = 0.5;

  final LRUCache blockCache;
  final WriteBufferManager writeBufferManager;
  final long memtableBytes;
  final boolean isBehindCache;

  private final long totalBytes;

  /// @param isBehindCache whether the databases receive rows only by ingestion, and serve only the
  ///   reads that the store cannot
  public RocksMemory(long bytes, boolean isBehindCache) {
    RocksDB.loadLibrary();
    this.totalBytes = bytes;
    this.isBehindCache = isBehindCache;
    memtableBytes = Math.max(bytes / 3, 1 << 20);
    blockCache = new LRUCache(bytes, -1, false, INDEX_AND_FILTER_FRACTION);
    writeBufferManager = new WriteBufferManager(memtableBytes, blockCache);
  }

  public long getTotalBytes() {
    return totalBytes;
  }

  /// Changes the capacity of the block cache, which evicts blocks if necessary.
  public void setBlockCacheCapacity(long bytes) {
    try {
      // The C API's `rocksdb_cache_t` and the Java handle are both a shared pointer to the cache.
      SetCapacity.HANDLE.invokeExact(blockCache.getNativeHandle(), bytes);
    } catch (Throwable e) {
      throw RocksCApi.toUncheckedException(e);
    }
  }

  /// Bound on first use, when RocksDB's library has been loaded.
  private static final class SetCapacity {
    static final MethodHandle HANDLE =
        RocksCApi.createDowncall(
            "rocksdb_cache_set_capacity", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG));
  }

  @Override
  public void close() {
    writeBufferManager.close();
    blockCache.close();
  }
}
