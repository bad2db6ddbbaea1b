package io.stateward.savepoint.metadata;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One operator in `_metadata`.
///
/// @param uid null if it has none, and before Flink 2.0
/// @param name null before Flink 2.0
/// @param finished whether all subtasks had finished, in which case the operator has no state
public record OperatorEntry(
    OperatorId id,
    @Nullable String uid,
    @Nullable String name,
    int parallelism,
    int maxParallelism,
    StreamHandle.@Nullable Inline coordinator,
    boolean finished,
    List<SubtaskEntry> subtasks) {

  /// Returns a copy with the same state and a different id, uid and name.
  public OperatorEntry withIdentity(
      OperatorId newId, @Nullable String newUid, @Nullable String newName) {
    return new OperatorEntry(
        newId, newUid, newName, parallelism, maxParallelism, coordinator, finished, subtasks);
  }

  public OperatorEntry withMaxParallelism(int keyGroups) {
    return new OperatorEntry(
        id, uid, name, parallelism, keyGroups, coordinator, finished, subtasks);
  }

  public OperatorEntry withCoordinator(byte[] state) {
    return new OperatorEntry(
        id,
        uid,
        name,
        parallelism,
        maxParallelism,
        new StreamHandle.Inline(id.toString(), state, 0),
        finished,
        subtasks);
  }

  public OperatorEntry withSubtasks(List<SubtaskEntry> replacements) {
    return new OperatorEntry(
        id, uid, name, parallelism, maxParallelism, coordinator, finished, replacements);
  }

  public Stream<StreamHandle> streams() {
    return Stream.concat(
        Stream.ofNullable(coordinator), subtasks.stream().flatMap(SubtaskEntry::streams));
  }

  /// The state size in bytes, as Flink computes it.
  public long getStateSize() {
    long bytes = coordinator == null ? 0 : coordinator.size();
    for (SubtaskEntry subtask : subtasks) {
      bytes += subtask.getStateSize();
    }
    return bytes;
  }
}
