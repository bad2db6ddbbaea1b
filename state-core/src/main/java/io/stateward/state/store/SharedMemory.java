package io.stateward.state.store;

import io.stateward.state.cache.CacheBudget;
import io.stateward.state.lookup.LookupMemory;
import io.stateward.state.rocks.RocksMemory;
import org.jspecify.annotations.Nullable;

/// The native memory that one or more stores share: their caches, and RocksDB's blocks and
/// memtables.
public final class SharedMemory implements AutoCloseable {
  /// The remainder is for file indexes and filters and RocksDB's block cache, except 5% for
  /// iterators and compactions.
  private static final double CACHE_FRACTION = 0.65;

  private static final double ALLOCATED_FRACTION = 0.95;

  final @Nullable CacheBudget cache;
  final RocksMemory rocks;
  final LookupMemory lookups;

  /// @param cached whether the stores have a write-back cache; without one, RocksDB uses that
  ///   memory
  public SharedMemory(long bytes, boolean cached) {
    if (bytes <= 0) {
      throw new IllegalArgumentException(
          "The memory size must be positive, but is " + bytes + " bytes");
    }
    long cacheBytes = cached ? (long) (bytes * CACHE_FRACTION) : 0;
    cache = cached ? new CacheBudget(cacheBytes) : null;
    rocks = new RocksMemory((long) (bytes * ALLOCATED_FRACTION) - cacheBytes, cached);
    lookups = new LookupMemory(rocks);
  }

  /// Call this after closing the stores.
  @Override
  public void close() {
    lookups.close();
    rocks.close();
  }
}
