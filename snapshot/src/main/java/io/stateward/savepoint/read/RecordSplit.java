package io.stateward.savepoint.read;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.metadata.OffsetIndex;
import io.stateward.savepoint.value.ValueDecoder;
import io.stateward.savepoint.work.SnapshotOperation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/// The unit of work for one thread: a key group range of one [StatePartition], or all its operator
/// state.
///
/// @param keyGroups empty for operator state
/// @param bytes the approximate stored size
public record RecordSplit(
    Operator operator, StatePartition partition, KeyGroupRange keyGroups, long bytes) {
  /// The default split size: small enough to balance threads, and large enough to amortize opening.
  public static final long DEFAULT_BYTES = 16 << 20;

  /// Divides the readable state of `operator` into splits of about `targetBytes`, ordered by
  /// subtask and key group. Operator state is included only if `selectedRange` is
  /// [KeyGroupRange#ALL].
  public static List<RecordSplit> of(
      Operator operator, KeyGroupRange selectedRange, long targetBytes) {
    List<RecordSplit> splits = new ArrayList<>();
    for (StatePartition part : operator.parts()) {
      splits.addAll(of(operator, part, selectedRange, targetBytes));
    }
    return splits;
  }

  /// The splits of all operators.
  public static List<RecordSplit> ofSnapshot(Snapshot snapshot) {
    long targetBytes = Math.max(DEFAULT_BYTES, snapshot.bytes() / SnapshotOperation.MAX_TASK_COUNT);
    return snapshot.operators().stream()
        .flatMap(operator -> of(operator, KeyGroupRange.ALL, targetBytes).stream())
        .toList();
  }

  /// Returns a single split that covers `part`, which must be readable.
  public static RecordSplit ofPartition(Operator operator, StatePartition part) {
    List<RecordSplit> splits = of(operator, part, KeyGroupRange.ALL, Long.MAX_VALUE);
    return splits.isEmpty()
        ? new RecordSplit(operator, part, new KeyGroupRange(0, 0), 0)
        : splits.getFirst();
  }

  /// The splits of one part.
  public static List<RecordSplit> of(
      Operator operator, StatePartition part, KeyGroupRange selectedRange, long targetBytes) {
    KeyGroupRange partitionRange =
        switch (part) {
          case StatePartition.Keyed keyed -> keyed.handle().range();
          case StatePartition.RawKeyed raw -> raw.handle().range();
          case StatePartition.Database database -> database.handle().range();
          case StatePartition.NonKeyed _, StatePartition.Unsupported _ -> new KeyGroupRange(0, 0);
        };
    if (part instanceof StatePartition.NonKeyed && selectedRange.equals(KeyGroupRange.ALL)) {
      return List.of(new RecordSplit(operator, part, partitionRange, part.bytes()));
    }
    KeyGroupRange range = partitionRange.intersect(selectedRange);
    long bytesPerKeyGroup = part.bytes() / Math.max(1, partitionRange.size());
    OffsetIndex offsetIndex =
        part instanceof StatePartition.Keyed keyed ? OffsetIndex.of(keyed.handle()) : null;
    List<RecordSplit> splits = new ArrayList<>();
    long bytes = 0;
    for (int start = range.start(), group = start; group < range.end(); group++) {
      long offset =
          part instanceof StatePartition.Keyed keyed
              ? keyed.handle().offsets().getOffset(group)
              : 0;
      if (offsetIndex == null) {
        bytes += bytesPerKeyGroup;
      } else if (offset > 0) {
        bytes += Math.max(0, offsetIndex.getLengthAt(offset));
      }
      if (bytes >= targetBytes || group + 1 == range.end()) {
        splits.add(new RecordSplit(operator, part, new KeyGroupRange(start, group + 1), bytes));
        start = group + 1;
        bytes = 0;
      }
    }
    return splits;
  }

  public int subtask() {
    return partition.subtask();
  }

  public List<State> states() {
    return partition.states();
  }

  /// Opens a cursor over the records of the states that `stateFilter` accepts.
  ///
  /// @param decoder determines value boundaries in the formats that store no lengths
  /// @param errorHandler receives each read error; the cursor continues unless it throws
  public RecordCursor openCursor(
      Predicate<State> stateFilter, ValueDecoder decoder, Consumer<RecordReadError> errorHandler) {
    var request = new RecordCursor.Request(this, stateFilter, decoder, errorHandler);
    return switch (partition) {
      case StatePartition.Keyed keyed ->
          keyed.heap() ? new HeapCursor(request, keyed) : new CanonicalCursor(request, keyed);
      case StatePartition.Database database -> new DatabaseCursor(request, database);
      case StatePartition.RawKeyed raw -> new RawKeyedCursor(request, raw);
      case StatePartition.NonKeyed nonKeyed -> new OperatorStateCursor(request, nonKeyed);
      case StatePartition.Unsupported unsupported ->
          throw new IllegalStateException(
              "cannot open a split of unsupported format: " + unsupported.format());
    };
  }
}
