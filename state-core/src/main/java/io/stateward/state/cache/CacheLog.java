package io.stateward.state.cache;

import static io.stateward.state.cache.LogEntry.DIRTY;
import static io.stateward.state.cache.LogEntry.FRESH;
import static io.stateward.state.cache.LogEntry.LINKED;
import static io.stateward.state.cache.LogEntry.LIVE;
import static io.stateward.state.cache.LogEntry.READ;
import static io.stateward.state.cache.LogEntry.TOMBSTONE;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import io.stateward.state.memory.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/// The entries of a cache, in write order. Addresses increase monotonically, and entries are
/// aligned to eight bytes, so a 32-bit reference identifies any entry while the log is shorter than
/// 32 GiB.
final class CacheLog {
  /// The maximum memory of one cache: half of the range that a reference can address.
  static final long MAX_BYTES = 16L << 30;

  /// The null link. It is less than every address.
  static final long NO_LINK = -1;

  static final int MAX_ENTRY_BYTES = 1 << 30;

  private static final Bytes EMPTY_VALUE = Bytes.of(new byte[0]);

  private final int pageSize;
  private final PageAllocator allocator;
  private PageTable pages;

  private long head;
  private long frozen;
  private long tail;

  /// The end of the last page.
  private long end;

  private long liveBytes;
  private long dirtyBytes;
  private long dirtyCount;

  CacheLog(int pageSize) {
    this.pageSize = pageSize;
    this.allocator = new PageAllocator(pageSize);
    this.pages = new PageTable(16, Integer.numberOfTrailingZeros(pageSize));
  }

  long getHead() {
    return head;
  }

  long getFrozenAddress() {
    return frozen;
  }

  long getTail() {
    return tail;
  }

  long getEnd() {
    return end;
  }

  long getAllocatedBytes() {
    return end - head + allocator.getOverheadBytes();
  }

  /// Returns the total size of the entries that have become dirty since the log was last frozen.
  long getDirtyBytes() {
    return dirtyBytes;
  }

  /// Returns the number of those entries.
  long getDirtyCount() {
    return dirtyCount;
  }

  long getLiveBytes() {
    return liveBytes;
  }

  LogEntry getEntry(long address) {
    return pages.getEntry(address);
  }

  static int toReference(LogEntry entry) {
    return (int) (entry.address() >>> 3);
  }

  LogEntry resolveReference(int reference) {
    return getEntry(head + (Integer.toUnsignedLong(reference - (int) (head >>> 3)) << 3));
  }

  boolean isMutable(LogEntry entry) {
    return entry.address() >= frozen;
  }

  /// Returns whether [#write] stores `value` in `entry` itself.
  boolean canOverwrite(LogEntry entry, Bytes value) {
    return isMutable(entry)
        && entry.getKind() != LogEntry.APPENDED
        && value.length() <= entry.getValueCapacity();
  }

  /// Appends a live entry with a value capacity of `capacity` bytes.
  LogEntry add(int table, byte kind, int flags, Bytes key, long capacity, long link) {
    boolean linked = link != NO_LINK || (flags & LINKED) != 0;
    LogEntry entry =
        allocate(
            LogEntry.HEADER_BYTES + key.length() + capacity + (linked ? Long.BYTES : 0),
            table,
            flags | (linked ? LINKED : 0));
    entry.setKind(kind);
    entry.setKey(key);
    entry.setValueLength(0);
    if (linked) {
      entry.setLink(link);
    }
    return entry;
  }

  /// Replaces `old` with `value`, or with a tombstone if that is null, and returns the resulting
  /// entry.
  ///
  /// @param absent whether the row is known not to exist; used only if `old` is null
  LogEntry write(
      @Nullable LogEntry old,
      boolean absent,
      int table,
      Bytes key,
      @Nullable Bytes value,
      long link) {
    boolean mutable = old != null && isMutable(old);
    boolean fresh =
        old == null
            ? absent
            : (mutable && old.hasFlag(DIRTY)) ? old.hasFlag(FRESH) : old.getKind() == TOMBSTONE;
    int flags = !fresh ? DIRTY : value == null ? 0 : DIRTY | FRESH;
    byte kind = value == null ? TOMBSTONE : LogEntry.VALUE;
    Bytes stored = value == null ? EMPTY_VALUE : value;
    LogEntry entry;
    if (old != null && canOverwrite(old, stored)) {
      entry = old;
      countIfDirty(flags & ~old.getFlags(), old.getSize());
      entry.setFlags((entry.getFlags() & ~(DIRTY | FRESH)) | flags);
      entry.setKind(kind);
    } else {
      // A value that has grown once is likely to grow again.
      long spareBytes =
          (old != null && mutable && old.getKind() != TOMBSTONE) ? stored.length() / 4 : 0;
      entry = add(table, kind, flags, key, stored.length() + spareBytes, link);
      if (old != null) {
        supersede(old);
      }
    }
    entry.setValue(stored);
    return entry;
  }

  /// Moves `old` to the tail, with a value capacity of `capacity` bytes. The copy is dirty only if
  /// `old` is dirty and not frozen.
  LogEntry moveToTail(LogEntry old, long capacity) {
    boolean linked = old.hasFlag(LINKED);
    LogEntry entry =
        allocate(
            LogEntry.HEADER_BYTES + old.getKeyLength() + capacity + (linked ? Long.BYTES : 0),
            old.getTableId(),
            old.getFlags() & ~(isMutable(old) ? READ : READ | DIRTY | FRESH));
    entry.setKind(old.getKind());
    int copiedBytes = 8 + old.getKeyLength() + (int) Math.min(old.getValueLength(), capacity);
    entry.page().put(entry.offset() + 8, old.page(), old.offset() + 8, copiedBytes);
    if (linked) {
      entry.setLink(old.getLink());
    }
    supersede(old);
    return entry;
  }

  /// Marks an entry as replaced by a newer one. Unless it is frozen, it will not be flushed.
  void supersede(LogEntry entry) {
    unlink(entry);
    if (isMutable(entry)) {
      entry.clearFlags(DIRTY);
    }
  }

  /// Marks an entry as unreferenced. If it is dirty, it is still flushed.
  void unlink(LogEntry entry) {
    entry.clearFlags(LIVE);
    liveBytes -= entry.getSize();
  }

  private LogEntry allocate(long bytes, int table, int flags) {
    if (bytes > MAX_ENTRY_BYTES) {
      throw new StateException("A single write of " + bytes + " bytes exceeds the limit of 1 GiB");
    }
    int size = bytes > pageSize ? (int) (bytes + pageSize - 1) & -pageSize : (int) (bytes + 7) & -8;
    if (size > end - tail) {
      addPage(Math.max(size, pageSize));
    }
    LogEntry entry = getEntry(tail);
    entry.writeHeader(size, table, flags | LIVE);
    tail += size;
    liveBytes += size;
    countIfDirty(flags, size);
    return entry;
  }

  private void countIfDirty(int flags, int size) {
    if ((flags & DIRTY) != 0) {
      dirtyBytes += size;
      dirtyCount++;
    }
  }

  private void addPage(int size) {
    ByteBuffer page = NativeMemory.toBuffer(allocator.allocate(size));
    if (tail < end) {
      getEntry(tail).writeHeader((int) (end - tail), 0, 0);
    }
    if (!pages.hasCapacityFor(head, end + size)) {
      pages = pages.grow(head, end, end + size);
    }
    pages.setPage(end, page);
    tail = end;
    end += size;
  }

  /// Makes all current entries immutable, and returns their range for another thread to read.
  FrozenLogRange freeze() {
    FrozenLogRange range = new FrozenLogRange(pages.copy(frozen, tail), frozen, tail);
    frozen = tail;
    dirtyBytes = 0;
    dirtyCount = 0;
    return range;
  }

  /// The end of the oldest page, if that page is full; otherwise the head.
  long getOldestPageEnd() {
    long pageEnd = head == end ? head : head + pages.getPage(head).capacity();
    return pageEnd <= tail ? pageEnd : head;
  }

  /// Frees the oldest page, which must not be referenced.
  void freeOldestPage() {
    ByteBuffer page = pages.getPage(head);
    pages.setPage(head, null);
    head += page.capacity();
    allocator.free(MemorySegment.ofBuffer(page));
  }

  /// Frees every page.
  void clear() {
    while (head < end) {
      freeOldestPage();
    }
    allocator.freeSpareMemory();
    frozen = end;
    tail = end;
    liveBytes = 0;
  }
}
