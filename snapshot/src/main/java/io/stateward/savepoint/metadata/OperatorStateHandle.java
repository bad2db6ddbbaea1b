package io.stateward.savepoint.metadata;

import java.io.Serializable;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// One subtask's list, union and broadcast states, all in one stream.
///
/// @param merging the directories of a checkpoint with merged files, or null
public record OperatorStateHandle(
    List<Entry> states, StreamHandle stream, @Nullable Merging merging) implements Serializable {
  /// The redistribution mode on restore. Ordinals match Flink's `OperatorStateHandle.Mode`.
  public enum Mode {
    SPLIT,
    UNION,
    BROADCAST
  }

  /// One state, with the offset of each list element, or of a broadcast state's one map.
  @SuppressWarnings("ArrayRecordComponent")
  public record Entry(String name, Mode mode, long[] offsets) implements Serializable {}

  /// The directories that hold a checkpoint's merged files.
  public record Merging(String taskOwnedDirectory, String sharedDirectory, boolean empty)
      implements Serializable {}

  /// The state with this name, which must exist.
  public Entry getState(String name) {
    return states.stream().filter(state -> state.name().equals(name)).findFirst().orElseThrow();
  }

  public OperatorStateHandle mapStream(UnaryOperator<StreamHandle> mapper) {
    StreamHandle mapped = mapper.apply(stream);
    // Flink accepts a file-merging handle only if its stream is a segment.
    boolean merged = mapped instanceof StreamHandle.Segment || mapped instanceof StreamHandle.Empty;
    return new OperatorStateHandle(states, mapped, merged ? merging : null);
  }
}
