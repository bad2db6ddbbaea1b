package io.stateward.state.cache;

import io.stateward.state.StateException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/// Maps an address of the [CacheLog] to its page, through a ring buffer indexed by page number.
///
/// An entry that is larger than a page has its own block of contiguous pages, stored at the index
/// of its first page.
final class PageTable {
  private final @Nullable ByteBuffer[] ring;
  private final long[] nativeAddresses;
  private final int shift;

  /// Creates a ring with capacity for `count` pages of `1 << shift` bytes.
  PageTable(int count, int shift) {
    this.ring = new ByteBuffer[Integer.highestOneBit(Math.max(1, count - 1)) << 1];
    this.nativeAddresses = new long[ring.length];
    this.shift = shift;
  }

  LogEntry getEntry(long address) {
    return new LogEntry(getPage(address), (int) (address & ((1 << shift) - 1)), address);
  }

  ByteBuffer getPage(long address) {
    ByteBuffer page = ring[getRingIndex(address)];
    if (page == null) {
      throw new StateException("The state store is closed");
    }
    return page;
  }

  void setPage(long address, @Nullable ByteBuffer page) {
    ring[getRingIndex(address)] = page;
    nativeAddresses[getRingIndex(address)] =
        page == null ? 0 : MemorySegment.ofBuffer(page).address();
  }

  /// Returns the address in native memory of the page of `entry`.
  long getNativeAddress(LogEntry entry) {
    return nativeAddresses[getRingIndex(entry.address())];
  }

  /// Returns whether the ring can hold all pages of `[from, to)`.
  boolean hasCapacityFor(long from, long to) {
    return countPages(from, to) <= ring.length;
  }

  /// Returns a new ring with the pages of `[from, to)`.
  PageTable copy(long from, long to) {
    PageTable copy = new PageTable(countPages(from, to) + 1, shift);
    for (long address = from >>> shift << shift; address < to; address += 1 << shift) {
      copy.setPage(address, ring[getRingIndex(address)]);
    }
    return copy;
  }

  /// Returns a new ring with the pages of `[from, to)` and capacity up to the address `end`.
  PageTable grow(long from, long to, long end) {
    PageTable grown = new PageTable(2 * countPages(from, end), shift);
    for (long address = from; address < to; address += 1 << shift) {
      grown.setPage(address, ring[getRingIndex(address)]);
    }
    return grown;
  }

  private int countPages(long from, long to) {
    return (int) (((to - 1) >> shift) - (from >> shift) + 1);
  }

  private int getRingIndex(long address) {
    return (int) (address >>> shift) & (ring.length - 1);
  }
}
