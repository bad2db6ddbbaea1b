package io.stateward.state.lookup;

import static io.stateward.sst.EntryType.DELETION;
import static io.stateward.sst.EntryType.MERGE;
import static io.stateward.sst.EntryType.SINGLE_DELETION;
import static io.stateward.sst.EntryType.VALUE;

import io.stateward.state.Bytes;
import io.stateward.state.table.PointTable;
import io.stateward.state.table.RowBatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Resolves the entries of several sorted runs, given from the newest to the oldest, into rows.
final class RunMerger {
  private final List<Bytes> operands = new ArrayList<>();
  private final Bytes key = new Bytes();

  /// Appends the value of the query's key to `value`, and returns whether it has one.
  boolean readValue(RunCursor[] runs, Bytes value) {
    try {
      boolean found = readBaseValue(runs, value);
      for (int i = operands.size() - 1; i >= 0; i--) {
        if (found) {
          value.putByte(PointTable.SEPARATOR);
        }
        value.put(operands.get(i));
        found = true;
      }
      return found;
    } finally {
      operands.clear();
    }
  }

  /// Collects the merge operands up to the newest value or tombstone.
  private boolean readBaseValue(RunCursor[] runs, Bytes value) {
    for (RunCursor run : runs) {
      for (boolean hasEntry = run.seek(); hasEntry; hasEntry = run.next()) {
        if (run.getType() == MERGE) {
          operands.add(run.getValue().copy());
        } else if (isValue(run)) {
          value.put(run.getValue());
          return true;
        } else {
          return false;
        }
      }
    }
    return false;
  }

  /// Fills `rows` with the rows of the query's group whose keys are less than `end`.
  void readRows(RunCursor[] runs, @Nullable Bytes end, RowBatch rows) {
    RunCursor[] active = new RunCursor[runs.length];
    int activeCount = 0;
    for (RunCursor run : runs) {
      if (run.seek()) {
        active[activeCount++] = run;
      }
    }
    while (activeCount > 0) {
      RunCursor newest = active[0];
      for (int i = 1; i < activeCount; i++) {
        newest = active[i].getKey().compareUnsigned(newest.getKey()) < 0 ? active[i] : newest;
      }
      key.clear();
      key.put(newest.getKey());
      if (end != null && key.compareUnsigned(end) >= 0) {
        return;
      }
      if (isValue(newest)) {
        rows.add(key, newest.getValue());
        if (rows.isFull()) {
          return;
        }
      }
      int remainingCount = 0;
      for (int i = 0; i < activeCount; i++) {
        if (skipVersions(active[i])) {
          active[remainingCount++] = active[i];
        }
      }
      activeCount = remainingCount;
    }
  }

  /// Moves `run` past the entries of [#key], and returns whether it has another entry.
  private boolean skipVersions(RunCursor run) {
    while (run.getKey().compareUnsigned(key) == 0) {
      if (!run.next()) {
        return false;
      }
    }
    return true;
  }

  private static boolean isValue(RunCursor run) {
    return switch (run.getType()) {
      case VALUE -> true;
      case DELETION, SINGLE_DELETION -> false;
      default -> throw run.newUnsupportedTypeException();
    };
  }
}
