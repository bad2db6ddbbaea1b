package io.stateward.state.table;

import io.stateward.state.Bytes;

/// Rows that are read only by point lookup: values and lists.
public interface PointTable {
  /// The separator that [#append] inserts between two parts, as Flink's merge operator does.
  byte SEPARATOR = ',';

  /// Replaces `value` with the row's, and returns whether there is one.
  boolean get(Bytes key, Bytes value);

  void put(Bytes key, Bytes value);

  /// Adds [#SEPARATOR] and `part` to the row without reading it, or starts the row with `part`.
  void append(Bytes key, Bytes part);

  void delete(Bytes key);
}
