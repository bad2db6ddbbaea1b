package io.stateward.state.typed;

import io.stateward.state.Clock;

/// The options of a [StateStore].
///
/// @param memoryBytes the native memory for the cache and RocksDB together
/// @param cached whether the write-back cache is in front of RocksDB
public record StoreOptions(Clock clock, long memoryBytes, boolean cached) {
  /// The wall clock, 256 MiB, and the cache.
  public static final StoreOptions DEFAULTS = new StoreOptions(Clock.SYSTEM, 256 << 20, true);

  public StoreOptions withClock(Clock otherClock) {
    return new StoreOptions(otherClock, memoryBytes, cached);
  }

  public StoreOptions withMemory(long bytes) {
    return new StoreOptions(clock, bytes, cached);
  }

  public StoreOptions withoutCache() {
    return new StoreOptions(clock, memoryBytes, false);
  }
}
