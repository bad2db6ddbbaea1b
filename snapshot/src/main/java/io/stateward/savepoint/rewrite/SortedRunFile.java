package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.storage.Location;
import java.io.Serializable;

/// A file with keyed records of one operator, sorted by their new key groups.
///
/// @param subtaskOffsets the offset of each subtask's records, followed by the file length
@SuppressWarnings("ArrayRecordComponent")
record SortedRunFile(Location location, long[] subtaskOffsets) implements Serializable {
  long getSubtaskLength(int subtask) {
    return subtaskOffsets[subtask + 1] - subtaskOffsets[subtask];
  }
}
