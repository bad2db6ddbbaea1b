package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.MetadataReader;
import io.stateward.savepoint.metadata.MetadataWriter;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.SubtaskEntry;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;

/// Flink's own reader and writer of `_metadata`, as the oracle.
final class FlinkMetadata {
  private FlinkMetadata() {}

  static Metadata read(byte[] bytes) {
    return MetadataReader.read(ByteReader.of("_metadata", bytes));
  }

  static byte[] write(Metadata metadata) throws IOException {
    var out = new ByteArrayOutputStream();
    MetadataWriter.write(metadata, out);
    return out.toByteArray();
  }

  /// Asserts that both readers return the same operators, and that [MetadataWriter] reproduces
  /// `bytes`.
  static void assertRoundTripMatchesFlink(byte[] bytes, String directory) throws IOException {
    Metadata actual = read(bytes);
    CheckpointMetadata expected =
        Checkpoints.loadCheckpointMetadata(
            new DataInputStream(new ByteArrayInputStream(bytes)),
            FlinkMetadata.class.getClassLoader(),
            directory);
    assertThat(actual.checkpointId()).isEqualTo(expected.getCheckpointId());
    assertThat(actual.masterStates()).hasSameSizeAs(expected.getMasterStates());
    assertThat(actual.operators().stream().map(FlinkMetadata::describe))
        .containsExactlyElementsOf(
            expected.getOperatorStates().stream().map(FlinkMetadata::describe).toList());
    assertThat(write(actual)).isEqualTo(bytes);
  }

  /// Changes each keyed handle of a snapshot, in place.
  static void replaceKeyedHandles(Path directory, UnaryOperator<KeyedHandle> change)
      throws IOException {
    Path file = directory.resolve("_metadata");
    Metadata metadata = read(Files.readAllBytes(file));
    UnaryOperator<SubtaskEntry> subtask =
        original ->
            original.keyedState() == null
                ? original
                : new SubtaskEntry(
                    original.index(),
                    false,
                    original.operatorState(),
                    null,
                    change.apply(original.keyedState()),
                    null,
                    List.of(),
                    List.of());
    Files.write(
        file,
        write(
            metadata.withOperators(
                metadata.operators().stream()
                    .map(operator ->
                        operator.withSubtasks(operator.subtasks().stream().map(subtask).toList()))
                    .toList())));
  }

  /// Writes a snapshot of one operator with Flink's writer.
  static Path writeSnapshot(
      Path directory, String uid, String name, int maxParallelism, OperatorSubtaskState state)
      throws IOException {
    var operator = new OperatorState(name, uid, new OperatorID(1, 2), 1, maxParallelism);
    operator.putState(0, state);
    try (OutputStream out = Files.newOutputStream(directory.resolve("_metadata"))) {
      Checkpoints.storeCheckpointMetadata(
          new CheckpointMetadata(1, List.of(operator), List.of()), out);
    }
    return directory;
  }

  private static List<Object> describe(OperatorEntry operator) {
    return Arrays.asList(
        operator.id().toString(),
        operator.uid(),
        operator.name(),
        operator.parallelism(),
        operator.maxParallelism(),
        operator.finished(),
        operator.subtasks().size(),
        operator.getStateSize());
  }

  private static List<Object> describe(OperatorState operator) {
    return Arrays.asList(
        operator.getOperatorID().toHexString(),
        operator.getOperatorUid().orElse(null),
        operator.getOperatorName().orElse(null),
        operator.getParallelism(),
        operator.getMaxParallelism(),
        operator.isFullyFinished(),
        operator.getSubtaskStates().size(),
        operator.getStateSize());
  }
}
