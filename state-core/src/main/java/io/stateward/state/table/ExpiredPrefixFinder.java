package io.stateward.state.table;

import java.lang.foreign.MemorySegment;

/// Finds the expired part of a stored value. Implementations must be thread-safe.
@FunctionalInterface
public interface ExpiredPrefixFinder {
  /// The entire row has expired.
  int ENTIRE_ROW = -1;

  /// Returns the length of the expired prefix of `value`, or [#ENTIRE_ROW]. Only lists expire
  /// partially.
  int getExpiredPrefixLength(MemorySegment value);
}
