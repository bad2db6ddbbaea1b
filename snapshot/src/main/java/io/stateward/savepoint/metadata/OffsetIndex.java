package io.stateward.savepoint.metadata;

import java.util.Arrays;
import java.util.stream.LongStream;

/// Derives lengths from the start offsets in a state handle. Each key group or element ends at the
/// next greater offset, or at the end of the stream.
public final class OffsetIndex {
  private final long[] starts;
  private final long size;

  private OffsetIndex(LongStream starts, long size) {
    this.starts = starts.toArray();
    Arrays.sort(this.starts);
    this.size = size;
  }

  public static OffsetIndex of(KeyedHandle.KeyGroups handle) {
    return new OffsetIndex(LongStream.of(handle.offsets().offsets()), handle.stream().size());
  }

  public static OffsetIndex of(OperatorStateHandle handle) {
    return new OffsetIndex(
        handle.states().stream().flatMapToLong(state -> LongStream.of(state.offsets())),
        handle.stream().size());
  }

  /// The length of the key group or element at `start`.
  public long getLengthAt(long start) {
    int low = 0;
    for (int high = starts.length; low < high; ) {
      int middle = (low + high) >>> 1;
      if (starts[middle] <= start) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return Math.min(size, low < starts.length ? starts[low] : size) - start;
  }

  /// The total length of the elements of `state`, which are contiguous.
  public long getStateLength(OperatorStateHandle.Entry state) {
    long[] offsets = state.offsets();
    if (offsets.length == 0) {
      return 0;
    }
    long last = offsets[offsets.length - 1];
    return last + getLengthAt(last) - offsets[0];
  }
}
