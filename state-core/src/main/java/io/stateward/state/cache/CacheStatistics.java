package io.stateward.state.cache;

/// The counters of one [WriteBackCache] since it was created.
///
/// @param hitCount reads and scans that the cache answered
/// @param missCount reads and scans that needed the files
/// @param evictionCount rows that were removed to free memory
/// @param usedBytes the native memory of the rows and their hash index
/// @param capacityBytes the current limit of `usedBytes`, which depends on the other caches
/// @param flushNanos the time for which the writer thread wrote and ingested files
/// @param stallNanos the time for which callers waited for flushes
public record CacheStatistics(
    long hitCount,
    long missCount,
    long evictionCount,
    long usedBytes,
    long capacityBytes,
    long flushNanos,
    long stallNanos) {
  /// The statistics of a store without a cache.
  public static final CacheStatistics NONE = new CacheStatistics(0, 0, 0, 0, 0, 0, 0);
}
