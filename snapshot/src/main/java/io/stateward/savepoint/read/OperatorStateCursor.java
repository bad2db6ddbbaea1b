package io.stateward.savepoint.read;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.metadata.OffsetIndex;
import io.stateward.savepoint.metadata.OperatorStateHandle;

/// Reads list, union and broadcast state, using the element offsets in `_metadata`.
final class OperatorStateCursor extends RecordCursor {
  private final StatePartition.NonKeyed partition;
  private final OffsetIndex offsetIndex;
  private final RangeReader rangeReader;
  private final boolean[] selectedStates = getSelectedStateMask();
  private final boolean compressed;
  private final GrowableByteArray element = new GrowableByteArray();
  private ByteReader in = value;
  private long[] offsets = new long[0];
  private long baseOffset;
  private long end;
  private int nextElementIndex;

  OperatorStateCursor(Request request, StatePartition.NonKeyed partition) {
    super(request, partition.states().size());
    this.partition = partition;
    OperatorStateHandle handle = partition.handle();
    this.offsetIndex = OffsetIndex.of(handle);
    this.rangeReader = new RangeReader(request.split().operator().files(), handle.stream());
    this.compressed = partition.header() != null && partition.header().compressed();
  }

  @Override
  boolean enterUnit(int unit) {
    state = partition.states().get(unit);
    OperatorStateHandle.Entry entry = partition.handle().getState(state().name());
    offsets = entry.offsets();
    nextElementIndex = 0;
    if (!selectedStates[unit] || offsets.length == 0) {
      return false;
    }
    end = offsets[0] + offsetIndex.getStateLength(entry);
    if (!compressed) {
      in = rangeReader.openRange(offsets[0], end - offsets[0]);
      baseOffset = in.offset() - offsets[0];
    }
    return true;
  }

  @Override
  boolean advanceRecord() {
    if (nextElementIndex == offsets.length) {
      return false;
    }
    long start = offsets[nextElementIndex++];
    long length = (nextElementIndex < offsets.length ? offsets[nextElementIndex] : end) - start;
    if (compressed) {
      // Each element starts a new Snappy frame, and its uncompressed length is not stored.
      rangeReader.openRange(start, length);
      in = rangeReader.openContents(true);
      element.truncate(0);
      while (in.hasRemaining()) {
        element.add(in.readByte());
      }
      resetReader(value, in, 0, element);
      return true;
    }
    in.skip(baseOffset + start - in.offset());
    if (length < 0 || length > in.remaining()) {
      throw in.newCorruptionException(
          "element offsets of state '%s' are out of order: length %d at offset %d"
              .formatted(state().name(), length, start));
    }
    in.readRange(value, length);
    return true;
  }

  @Override
  String describeUnit() {
    return "state '" + state().name() + "'";
  }

  @Override
  public void close() {
    rangeReader.close();
  }
}
