package io.stateward.state.cache;

import io.stateward.state.memory.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/// Allocates the pages of a [CacheLog], which must free them in the order of their allocation.
///
/// The pages of a large log are slices of huge pages, since otherwise nearly every access to an
/// entry misses the TLB.
final class PageAllocator {
  private static final long SLAB_BYTES = NativeMemory.HUGE_PAGE_BYTES;

  /// The unused ends of the oldest and the newest slab are a small part of a log of this size.
  private static final long MIN_BYTES_FOR_SLABS = 12 * SLAB_BYTES;

  private final int pageSize;
  private final Deque<MemorySegment> slabs = new ArrayDeque<>();

  /// The allocated length of the newest slab.
  private long slabOffset = SLAB_BYTES;

  private long pageBytes;

  /// A full log allocates as much as it frees, and new memory costs page faults.
  private @Nullable MemorySegment sparePage;

  private @Nullable MemorySegment spareSlab;

  PageAllocator(int pageSize) {
    this.pageSize = pageSize;
  }

  /// Returns a typical maximum of the memory in slabs that is not in any page. The exact amount
  /// changes a slab at a time, which would cause evictions in bursts.
  long getOverheadBytes() {
    return slabs.isEmpty() ? 0 : 2 * SLAB_BYTES;
  }

  /// @param size a multiple of the page size
  MemorySegment allocate(int size) {
    MemorySegment page;
    if (size == pageSize && (slabOffset < SLAB_BYTES || pageBytes >= MIN_BYTES_FOR_SLABS)) {
      if (slabOffset == SLAB_BYTES) {
        slabs.addLast(spareSlab == null ? NativeMemory.allocateHugePage() : spareSlab);
        spareSlab = null;
        slabOffset = 0;
      }
      page = slabs.getLast().asSlice(slabOffset, size);
      slabOffset += size;
    } else if (size == pageSize && sparePage != null) {
      page = sparePage;
      sparePage = null;
    } else {
      page = NativeMemory.allocate(size);
    }
    pageBytes += size;
    return page;
  }

  void free(MemorySegment page) {
    pageBytes -= page.byteSize();
    long offset = slabs.isEmpty() ? -1 : page.address() - slabs.getFirst().address();
    if (offset >= 0 && offset < SLAB_BYTES) {
      if (offset + pageSize == (slabs.size() == 1 ? slabOffset : SLAB_BYTES)) {
        freeSpareMemory();
        spareSlab = slabs.removeFirst();
        if (slabs.isEmpty()) {
          slabOffset = SLAB_BYTES;
          freeSpareMemory();
        }
      }
    } else if (sparePage == null && page.byteSize() == pageSize) {
      sparePage = page;
    } else {
      NativeMemory.free(page);
    }
  }

  void freeSpareMemory() {
    if (spareSlab != null) {
      NativeMemory.free(spareSlab);
      spareSlab = null;
    }
    if (sparePage != null) {
      NativeMemory.free(sparePage);
      sparePage = null;
    }
  }
}
