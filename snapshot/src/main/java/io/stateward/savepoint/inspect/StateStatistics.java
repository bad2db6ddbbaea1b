package io.stateward.savepoint.inspect;

import io.stateward.savepoint.header.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The scan statistics of one state.
///
/// @param read false if the format is unsupported, in which case the counts are invalid
/// @param rows the number of values, list elements, map entries or timers, as in `dump`
/// @param records the number of stored records; an entire list is one record
/// @param bytes the uncompressed size of the keys and values
/// @param uncountedLists the number of lists whose elements cannot be delimited without the job's
///   classes; each counts as one row
public record StateStatistics(
    State state,
    boolean read,
    long rows,
    long records,
    long bytes,
    long uncountedLists,
    List<Key> largestKeys) {
  /// The row count and size of one key.
  ///
  /// @param key the result of `ValueDecoder.read`
  public record Key(@Nullable Object key, int keyGroup, long rows, long bytes) {}
}
