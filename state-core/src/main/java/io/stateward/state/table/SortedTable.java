package io.stateward.state.table;

import io.stateward.state.Bytes;

/// Rows in groups that are read in key order: maps and timers. A row's group is the first
/// `groupLength` bytes of its key. No group may be a prefix of another.
public interface SortedTable {
  /// Replaces `value` with the row's, and returns whether there is one.
  boolean get(Bytes key, int groupLength, Bytes value);

  void put(Bytes key, int groupLength, Bytes value);

  void delete(Bytes key, int groupLength);

  /// The first rows of the group whose keys are at least `from`: at most `limit`, and fewer if they
  /// are large. The group has no further rows unless the batch [RowBatch#isFull].
  RowBatch scan(Bytes from, int groupLength, int limit);
}
