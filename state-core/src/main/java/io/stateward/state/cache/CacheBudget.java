package io.stateward.state.cache;

import java.util.ArrayList;
import java.util.List;

/// The memory that several caches share.
///
/// A cache may use the memory that the others do not use, and is guaranteed half of an equal
/// allocation. A cache that has exceeded its limit reserves a full equal allocation, which the
/// others release during their next writes. The reservation ends when the cache shrinks below half
/// of it.
public final class CacheBudget {
  private final long totalBytes;
  private final List<Allocation> allocations = new ArrayList<>();

  public CacheBudget(long totalBytes) {
    this.totalBytes = totalBytes;
  }

  long getTotalBytes() {
    return totalBytes;
  }

  synchronized Allocation registerCache() {
    Allocation allocation = new Allocation();
    allocations.add(allocation);
    return allocation;
  }

  /// The allocation of one cache.
  final class Allocation {
    private long usedBytes;
    private boolean hasExceededLimit;

    /// Records that the cache uses `bytes`, and returns its limit in bytes.
    long updateLimit(long bytes) {
      synchronized (CacheBudget.this) {
        long equalBytes = totalBytes / allocations.size();
        long availableBytes = totalBytes;
        for (Allocation other : allocations) {
          if (other != this) {
            availableBytes -=
                Math.max(other.usedBytes, other.hasExceededLimit ? equalBytes : equalBytes / 2);
          }
        }
        long limit = Math.max(availableBytes, equalBytes / 2);
        usedBytes = Math.min(bytes, limit);
        hasExceededLimit = bytes > limit || (hasExceededLimit && bytes >= equalBytes / 2);
        return limit;
      }
    }

    void unregister() {
      synchronized (CacheBudget.this) {
        allocations.remove(this);
      }
    }
  }
}
