package io.stateward.savepoint.row;

import io.stateward.common.Internal;

/// Serializes rows in an output format. It is not thread-safe.

@Internal
public interface RowWriter {
  void write(RowCursor row);

  /// Writes buffered output to the underlying stream.
  void flush();
}
