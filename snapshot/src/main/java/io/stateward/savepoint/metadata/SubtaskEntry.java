package io.stateward.savepoint.metadata;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One subtask's state. Raw keyed state holds the timers that a RocksDB job keeps on the heap.
///
/// @param inputs the input channel state of an unaligned checkpoint
/// @param outputs the result subpartition state of an unaligned checkpoint
public record SubtaskEntry(
    int index,
    boolean finished,
    @Nullable OperatorStateHandle operatorState,
    @Nullable OperatorStateHandle rawOperatorState,
    @Nullable KeyedHandle keyedState,
    @Nullable KeyedHandle rawKeyedState,
    List<ChannelHandle> inputs,
    List<ChannelHandle> outputs)
    implements Serializable {

  public SubtaskEntry withKeyedState(@Nullable KeyedHandle state) {
    return new SubtaskEntry(
        index, finished, operatorState, rawOperatorState, state, rawKeyedState, inputs, outputs);
  }

  public Stream<StreamHandle> streams() {
    return Stream.concat(getNonChannelStreams(), getChannelHandles().map(ChannelHandle::stream));
  }

  public long getStateSize() {
    return getNonChannelStreams().mapToLong(StreamHandle::size).sum() + getInFlightSize();
  }

  public long getInFlightSize() {
    return getChannelHandles().mapToLong(ChannelHandle::size).sum();
  }

  /// Returns a copy with `mapper` applied to each stream handle, for example to relocate its files.
  public SubtaskEntry mapStreams(UnaryOperator<StreamHandle> mapper) {
    return new SubtaskEntry(
        index,
        finished,
        operatorState == null ? null : operatorState.mapStream(mapper),
        rawOperatorState == null ? null : rawOperatorState.mapStream(mapper),
        keyedState == null ? null : keyedState.mapStreams(mapper),
        rawKeyedState == null ? null : rawKeyedState.mapStreams(mapper),
        inputs.stream().map(channel -> channel.mapStream(mapper)).toList(),
        outputs.stream().map(channel -> channel.mapStream(mapper)).toList());
  }

  private Stream<ChannelHandle> getChannelHandles() {
    return Stream.concat(inputs.stream(), outputs.stream());
  }

  private Stream<StreamHandle> getNonChannelStreams() {
    List<StreamHandle> streams = new ArrayList<>();
    if (operatorState != null) {
      streams.add(operatorState.stream());
    }
    if (rawOperatorState != null) {
      streams.add(rawOperatorState.stream());
    }
    if (keyedState != null) {
      streams.addAll(keyedState.streams());
    }
    if (rawKeyedState != null) {
      streams.addAll(rawKeyedState.streams());
    }
    return streams.stream();
  }
}
