package io.stateward.state.cache;

import static io.stateward.state.cache.LogEntry.COMPLETE;

import io.stateward.state.Bytes;
import org.jspecify.annotations.Nullable;

/// A directory: the cached rows in one key range of a group of a sorted table, in key order.
///
/// It is a log entry whose key is the start of the range, and whose value is `first:4 count:4
/// groupLength:4` followed by an array of references. The `count` slots from index `first` are in
/// use. Free slots at both ends make queue operations cheap. It is never flushed, so it is modified
/// in place even when frozen.
///
/// A small group has one directory, to which the hash index points. Once that is split, the hash
/// index points to a *root*, which has the same layout and whose rows are the group's directories.
///
/// A complete directory omits deleted rows, so that scans need not skip them. RocksDB contains
/// those rows until their tombstones are flushed, so the directory must stay complete until then.
/// Its link is the address of the latest such tombstone.
///
/// No other [HashIndex#find] may come between the one that found the group and a call that moves,
/// splits or removes a directory.
final class GroupIndex {
  /// A directory is split at this size, which bounds the cost of an insertion or an eviction.
  static final int MAX_ROWS = 256;

  private static final int HEADER_BYTES = 3 * Integer.BYTES;
  private static final int INITIAL_CAPACITY = 3;

  private final CacheLog log;
  private final HashIndex index;
  private LogEntry entry;
  private @Nullable GroupIndex root;
  private int positionInRoot;

  /// Wraps an entry to which the hash index points.
  GroupIndex(CacheLog log, HashIndex index, LogEntry entry) {
    this.log = log;
    this.index = index;
    this.entry = entry;
  }

  static GroupIndex create(
      CacheLog log, HashIndex index, int table, Bytes group, boolean complete) {
    LogEntry entry =
        addEntry(log, table, complete ? COMPLETE : 0, group, group.length(), INITIAL_CAPACITY);
    index.set(entry);
    return new GroupIndex(log, index, entry);
  }

  /// Returns the group length that a directory or a root stores.
  static int readGroupLength(LogEntry entry) {
    return entry.page().getInt(entry.getValueOffset() + 2 * Integer.BYTES);
  }

  LogEntry getEntry() {
    return entry;
  }

  boolean isComplete() {
    return entry.hasFlag(COMPLETE);
  }

  /// Returns whether the directory omits a tombstone at or after the address `flushed`.
  boolean hasUnflushedTombstone(long flushed) {
    return entry.getLink() >= flushed;
  }

  /// Returns whether this is the only directory of its group.
  boolean isWholeGroup() {
    return root == null;
  }

  /// Returns the directory of this group whose range has `key`.
  GroupIndex findRange(Bytes key) {
    if (entry.getKind() != LogEntry.ROOT) {
      return this;
    }
    int found = binarySearch(key);
    return getChild(found < 0 ? ~found - 1 : found);
  }

  @Nullable GroupIndex getNextRange() {
    return root == null || positionInRoot + 1 == root.getRowCount()
        ? null
        : root.getChild(positionInRoot + 1);
  }

  @Nullable GroupIndex getPreviousRange() {
    return root == null || positionInRoot == 0 ? null : root.getChild(positionInRoot - 1);
  }

  /// Moves the rows from the key `start` on to a new directory, and returns that. `start` must be
  /// within this range, and after its start.
  GroupIndex split(Bytes start) {
    int found = binarySearch(start);
    int position = found < 0 ? ~found : found;
    int movedCount = getRowCount() - position;
    GroupIndex parent = root == null ? createRoot() : root;
    LogEntry added =
        addEntry(
            log,
            entry.getTableId(),
            entry.getFlags() & COMPLETE,
            start,
            readGroupLength(entry),
            movedCount + movedCount / 2 + INITIAL_CAPACITY);
    added.setLink(entry.getLink());
    parent.setRow(~(positionInRoot + 1), added);
    GroupIndex next = parent.getChild(positionInRoot + 1);
    added
        .page()
        .put(
            next.getSlotOffset(0),
            entry.page(),
            getSlotOffset(getFirstSlot() + position),
            movedCount * Integer.BYTES);
    next.setBounds(0, movedCount);
    setBounds(getFirstSlot(), position);
    return next;
  }

  /// Removes this directory, which must be empty, and extends `previous` over its range. Neither
  /// object may be used afterwards.
  void mergeInto(GroupIndex previous) {
    previous.entry.setLink(Math.max(previous.entry.getLink(), entry.getLink()));
    if (root != null) {
      root.remove(positionInRoot);
      if (root.getRowCount() == 1) {
        log.unlink(root.entry);
        index.set(previous.entry);
      }
    }
  }

  int getRowCount() {
    return entry.page().getInt(entry.getValueOffset() + Integer.BYTES);
  }

  LogEntry getRow(int position) {
    return log.resolveReference(entry.page().getInt(getSlotOffset(getFirstSlot() + position)));
  }

  /// Returns the position of `key`, or the bitwise complement of its insertion point.
  int binarySearch(Bytes key) {
    int groupLength = readGroupLength(entry);
    int slots = getSlotOffset(getFirstSlot());
    int low = 0;
    int high = getRowCount() - 1;
    while (low <= high) {
      int middle = (low + high) >>> 1;
      int reference = entry.page().getInt(slots + middle * Integer.BYTES);
      int order = log.resolveReference(reference).compareKey(key, groupLength);
      if (order == 0) {
        return middle;
      } else if (order < 0) {
        low = middle + 1;
      } else {
        high = middle - 1;
      }
    }
    return ~low;
  }

  /// Returns the position of `row`, which must be in this directory. No other row is accessed.
  int findPosition(LogEntry row) {
    int reference = CacheLog.toReference(row);
    int slots = getSlotOffset(getFirstSlot());
    for (int position = 0, count = getRowCount(); position < count; position++) {
      if (entry.page().getInt(slots + position * Integer.BYTES) == reference) {
        return position;
      }
    }
    throw new IllegalStateException("The row at address " + row.address() + " is not indexed");
  }

  /// Stores `row` at `searchResult`, a result of [#binarySearch].
  void setRow(int searchResult, LogEntry row) {
    int position = searchResult < 0 ? insertSlot(~searchResult) : searchResult;
    entry.page().putInt(getSlotOffset(getFirstSlot() + position), CacheLog.toReference(row));
  }

  /// Removes the row at `position`. The address of an unflushed tombstone is recorded in the link.
  void remove(int position) {
    unlinkRow(getRow(position));
    int first = getFirstSlot();
    int count = getRowCount();
    if (position < count / 2) {
      shiftSlots(first, first + 1, position);
      setBounds(first + 1, count - 1);
    } else {
      shiftSlots(first + position + 1, first + position, count - position - 1);
      setBounds(first, count - 1);
    }
  }

  /// Records that the directory has every row of its range, and removes its tombstones.
  void markComplete() {
    entry.addFlags(COMPLETE);
    int retainedCount = 0;
    for (int position = 0, count = getRowCount(); position < count; position++) {
      LogEntry row = getRow(position);
      if (row.getKind() == LogEntry.TOMBSTONE) {
        unlinkRow(row);
      } else {
        setRow(retainedCount++, row);
      }
    }
    setBounds(getFirstSlot(), retainedCount);
  }

  /// Makes `additionalRows` insertions possible without another move.
  void reserve(int additionalRows) {
    if (computeSizeBytes(getRowCount() + additionalRows) > entry.getValueCapacity()) {
      moveToTail(getRowCount() + additionalRows + 1);
    }
  }

  /// Moves the directory to the tail of the log, with a capacity of `rows` references.
  void moveToTail(int rows) {
    shiftSlots(getFirstSlot(), 0, getRowCount());
    setBounds(0, getRowCount());
    entry = log.moveToTail(entry, computeSizeBytes(Math.max(rows, INITIAL_CAPACITY)));
    if (root == null) {
      index.set(entry);
    } else {
      root.setRow(positionInRoot, entry);
    }
  }

  /// Removes the directory, which must be empty and the only one of its group.
  void delete() {
    log.unlink(entry);
    index.remove();
  }

  private static LogEntry addEntry(
      CacheLog log, int table, int flags, Bytes start, int groupLength, int capacity) {
    LogEntry entry =
        log.add(
            table,
            LogEntry.DIRECTORY,
            LogEntry.LINKED | flags,
            start,
            computeSizeBytes(capacity),
            CacheLog.NO_LINK);
    entry.setValueLength(HEADER_BYTES);
    entry.page().putInt(entry.getValueOffset(), 0);
    entry.page().putInt(entry.getValueOffset() + Integer.BYTES, 0);
    entry.page().putInt(entry.getValueOffset() + 2 * Integer.BYTES, groupLength);
    return entry;
  }

  private GroupIndex createRoot() {
    GroupIndex created = create(log, index, entry.getTableId(), entry.copyKey(), false);
    created.entry.setKind(LogEntry.ROOT);
    created.setRow(~0, entry);
    root = created;
    return created;
  }

  private GroupIndex getChild(int position) {
    GroupIndex child = new GroupIndex(log, index, getRow(position));
    child.root = this;
    child.positionInRoot = position;
    return child;
  }

  private void unlinkRow(LogEntry row) {
    if (row.getKind() == LogEntry.TOMBSTONE && row.hasFlag(LogEntry.DIRTY) && isComplete()) {
      entry.setLink(Math.max(entry.getLink(), row.address()));
    }
    log.unlink(row);
  }

  private int insertSlot(int position) {
    int count = getRowCount();
    int first = getFirstSlot();
    boolean isFullAtEnd = computeSizeBytes(first + count + 1) > entry.getValueCapacity();
    if (first > 0 && (position <= count / 2 || (isFullAtEnd && count < MAX_ROWS / 8))) {
      shiftSlots(first, first - 1, position);
      setBounds(first - 1, count + 1);
      return position;
    }
    if (isFullAtEnd) {
      moveToTail(2 * count);
    }
    shiftSlots(getFirstSlot() + position, getFirstSlot() + position + 1, count - position);
    setBounds(getFirstSlot(), count + 1);
    return position;
  }

  private int getFirstSlot() {
    return entry.page().getInt(entry.getValueOffset());
  }

  private void setBounds(int first, int count) {
    entry.page().putInt(entry.getValueOffset(), first);
    entry.page().putInt(entry.getValueOffset() + Integer.BYTES, count);
    entry.setValueLength(computeSizeBytes(first + count));
  }

  private void shiftSlots(int from, int to, int count) {
    if (count > 0 && from != to) {
      entry.page().put(getSlotOffset(to), entry.page(), getSlotOffset(from), count * Integer.BYTES);
    }
  }

  private int getSlotOffset(int slot) {
    return entry.getValueOffset() + computeSizeBytes(slot);
  }

  private static int computeSizeBytes(int rows) {
    return HEADER_BYTES + rows * Integer.BYTES;
  }
}
