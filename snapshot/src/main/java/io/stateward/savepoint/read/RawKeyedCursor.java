package io.stateward.savepoint.read;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.TimerService;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.metadata.OffsetIndex;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// Reads raw keyed state. Timers are converted to the canonical field order. For any other content,
/// each key group is one record of bytes.
final class RawKeyedCursor extends RecordCursor {
  private final StatePartition.RawKeyed partition;
  private final OffsetIndex offsetIndex;
  private final RangeReader rangeReader;
  private final Map<String, State> statesByName = new HashMap<>();
  private final Deque<State> queues = new ArrayDeque<>();
  private final GrowableByteArray timer = new GrowableByteArray();
  private ByteReader in = value;
  private boolean stateSelected;
  private int remainingServices;
  private int remainingRecords;

  RawKeyedCursor(Request request, StatePartition.RawKeyed partition) {
    super(request, request.split().keyGroups().size());
    this.partition = partition;
    this.offsetIndex = OffsetIndex.of(partition.handle());
    this.rangeReader =
        new RangeReader(request.split().operator().files(), partition.handle().stream());
    partition.states().forEach(rawState -> statesByName.put(rawState.name(), rawState));
  }

  @Override
  boolean enterUnit(int unit) {
    long start = partition.handle().offsets().getOffset(enterKeyGroup(unit));
    if (start == -1
        || (!partition.states().isEmpty()
            && partition.states().stream().noneMatch(request.stateFilter()))) {
      return false;
    }
    in = rangeReader.openRange(start, offsetIndex.getLengthAt(start));
    queues.clear();
    remainingServices = partition.timers() != null ? TimerService.readServiceCount(in) : 0;
    remainingRecords = partition.timers() != null ? 0 : 1;
    return true;
  }

  @Override
  boolean advanceRecord() {
    if (partition.timers() == null) {
      state = partition.states().getFirst();
      in.readRange(value, in.remaining());
      return remainingRecords-- > 0;
    }
    while (true) {
      if (remainingRecords > 0) {
        remainingRecords--;
        readTimer();
        if (stateSelected) {
          return true;
        }
      } else if (!queues.isEmpty()) {
        state = queues.remove();
        stateSelected = request.stateFilter().test(state());
        remainingRecords = in.readCount(8);
      } else if (remainingServices-- > 0) {
        TimerService service = TimerService.read(in);
        for (State queue : List.of(service.eventTime(), service.processingTime())) {
          queues.add(statesByName.computeIfAbsent(queue.name(), _ -> queue));
        }
      } else {
        requireEndOfInput(in);
        return false;
      }
    }
  }

  private void readTimer() {
    long start = in.offset();
    timer.truncate(0);
    timer.extend(8);
    copyValue(requireNonNull(state().keyType()), in, timer);
    copyValue(requireNonNull(state().namespaceType()), in, timer);
    ByteBuffer.wrap(timer.array()).putLong(in.readLong() ^ Long.MIN_VALUE);
    resetReader(key, in, start, timer);
  }

  @Override
  public void close() {
    rangeReader.close();
  }
}
