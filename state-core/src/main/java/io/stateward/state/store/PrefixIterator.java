package io.stateward.state.store;

import io.stateward.state.Bytes;
import io.stateward.state.table.RowBatch;
import io.stateward.state.table.SortedTable;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/// Iterates over one group of a sorted table in key order. The table may be changed meanwhile.
///
/// It reads ahead in windows whose row count doubles up to [#MAX_WINDOW_ROWS]. A window is one
/// [RowBatch], unless its rows are large. Then its batches are read on demand, which bounds the
/// memory, or by [#prefetchBefore].
public final class PrefixIterator {
  /// As in Flink's backend, so that changes during an iteration become visible at the same points.
  static final int MAX_WINDOW_ROWS = 128;

  private final SortedTable table;
  private final int groupLength;
  private int windowRows;
  private int unreadWindowRows;
  private RowBatch current;
  private int position = -1;

  /// The batches after [#current], up to and including [#lastRead].
  private @Nullable Queue<RowBatch> prefetched;

  private RowBatch lastRead;

  PrefixIterator(SortedTable table, Bytes groupLength, int firstWindowRows) {
    this(table, groupLength, groupLength.length(), firstWindowRows);
  }

  /// Starts at the key `from`, whose first `groupLength` bytes identify the group.
  public PrefixIterator(SortedTable table, Bytes from, int groupLength, int firstWindowRows) {
    this.table = table;
    this.groupLength = groupLength;
    windowRows = firstWindowRows;
    current = table.scan(from, groupLength, firstWindowRows);
    lastRead = current;
    unreadWindowRows = firstWindowRows - current.size();
  }

  /// Moves to the next row, and returns whether there is one.
  public boolean advance() {
    while (position + 1 == current.size()) {
      if (!current.isFull()) {
        return false;
      }
      current = prefetched == null || prefetched.isEmpty() ? readBatch() : prefetched.remove();
      position = -1;
    }
    position++;
    return true;
  }

  /// A new view of the current key, which stays valid.
  public Bytes getKey() {
    return current.getKey(position);
  }

  /// A new view of the current value, which stays valid.
  Bytes getValue() {
    return current.getValue(position);
  }

  /// Returns whether the scan would miss a change to `key`, which must follow the current key.
  public boolean hasReadPast(Bytes key) {
    return !lastRead.isFull() || key.compareUnsigned(getLastReadKey()) <= 0;
  }

  /// Whether the byte limit of a batch has left part of the current window unread.
  boolean hasPartialWindow() {
    return unreadWindowRows > 0 && lastRead.isFull();
  }

  /// Reads the rest of the current window if a change to `changedKey` could affect it.
  void prefetchBefore(Bytes changedKey) {
    if (!hasPartialWindow() || hasReadPast(changedKey) || !isInGroup(changedKey)) {
      return;
    }
    if (prefetched == null) {
      prefetched = new ArrayDeque<>();
    }
    while (hasPartialWindow()) {
      prefetched.add(readBatch());
    }
  }

  int getGroupLength() {
    return groupLength;
  }

  private RowBatch readBatch() {
    if (unreadWindowRows == 0) {
      windowRows = Math.min(2 * windowRows, MAX_WINDOW_ROWS);
      unreadWindowRows = windowRows;
    }
    lastRead = table.scan(getLastReadKey().successor(), groupLength, unreadWindowRows);
    unreadWindowRows -= lastRead.size();
    return lastRead;
  }

  private boolean isInGroup(Bytes key) {
    return key.startsWith(getLastReadKey().prefix(groupLength));
  }

  private Bytes getLastReadKey() {
    return lastRead.getKey(lastRead.size() - 1);
  }
}
