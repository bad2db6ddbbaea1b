package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.cli.SnapshotFixtures;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.StreamHandle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.OperatorStreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/// Tests the diagnostics for intact snapshots that cannot be read completely.
class OldAndMovedSnapshotsTest {
  @TempDir Path root;

  @Test
  void reportsHeapCheckpointWithKryoValuesAsUnverified() {
    Path checkpoint = SnapshotFixtures.getAllStateKindsSnapshot("heap-inlined/checkpoint");

    JsonNode result = CliResult.run("verify", "--json", checkpoint).assertExitCode(3).parseJson();

    assertThat(result.get("faults")).isEmpty();
    assertThat(result.get("corrupt").asBoolean()).isFalse();
    assertThat(result.get("ok").asBoolean()).isFalse();
    assertThat(result.get("unverified")).hasSize(1);
    assertThat(result.at("/unverified/0").asString()).contains("--classpath");
    assertThat(CliResult.run("verify", checkpoint).out()).doesNotContain("fault", "is whole");
  }

  @Test
  void reportsFilesOnUnconfiguredFileSystemAsUnverified() throws IOException {
    Path checkpoint = writeSampleWithFilesAt("hdfs:///flink/job/shared/", root.resolve("job"));

    JsonNode result = CliResult.run("verify", "--json", checkpoint).assertExitCode(3).parseJson();

    assertThat(result.get("faults")).isEmpty();
    assertThat(result.get("unverified")).hasSize(1);
  }

  @Test
  void reportsMissingFileAsCorruption() throws IOException {
    Path checkpoint = writeSampleWithFilesAt("file:" + root + "/missing/", root.resolve("job"));
    assertThat(
            CliResult.run("verify", "--json", checkpoint)
                .assertExitCode(1)
                .parseJson()
                .get("corrupt")
                .asBoolean())
        .isTrue();
  }

  @Test
  void suggestsCommandThatRepairsMovedCheckpoint() throws IOException {
    Path job = SnapshotFormatFixture.INCREMENTAL.getPath().getParent();
    Path movedJob = Files.move(job, job.resolveSibling("relocated"));
    try {
      Path moved = movedJob.resolve(SnapshotFormatFixture.INCREMENTAL.getPath().getFileName());
      String hint =
          CliResult.run("verify", moved).assertExitCode(1).out().lines().toList().getLast();
      assertThat(hint).endsWith("--old-prefix " + job + " --new-prefix " + movedJob);

      Path copy = root.resolve("copy");
      String arguments = hint.substring(hint.indexOf("stateward ") + "stateward ".length());
      CliResult.run((Object[]) arguments.replace(" OUT ", " " + copy + " ").split(" "))
          .assertSuccess();
      CliResult.run("verify", copy).assertSuccess();
    } finally {
      Files.move(movedJob, job);
    }
  }

  @Test
  void detectsIncrementalCheckpointWithoutProperties() throws IOException {
    Path backup = writeAsFlink115(SnapshotFormatFixture.INCREMENTAL, "backup");
    assertThat(getListedKind(backup)).isEqualTo("checkpoint");
    assertThat(CliResult.run("inspect", backup).assertSuccess().out())
        .contains("checkpoint, checkpoint id");

    // Before Flink 1.15 an incremental state handle has no id. Relative paths, as in a copy, do not
    // imply a savepoint.
    Path copy = root.resolve("copy");
    CliResult.run("copy", backup, copy).assertSuccess();
    FlinkMetadata.replaceKeyedHandles(
        copy,
        handle ->
            handle instanceof KeyedHandle.Incremental it
                ? new KeyedHandle.Incremental(
                    it.checkpointId(),
                    it.backendId(),
                    it.range(),
                    -1,
                    it.header(),
                    it.shared(),
                    it.exclusive(),
                    null)
                : handle);
    assertThat(getListedKind(copy)).isEqualTo("checkpoint");
  }

  @Test
  void distinguishesNativeSavepointWithoutPropertiesFromCheckpoint() throws IOException {
    assertThat(getListedKind(writeAsFlink115(SnapshotFormatFixture.NATIVE, "backup")))
        .isEqualTo("snapshot");
    assertThat(getListedKind(writeAsFlink115(SnapshotFormatFixture.NATIVE, "savepoint-abcdef-01")))
        .isEqualTo("savepoint");
  }

  @Test
  void reportsFlink17SerializerSnapshotsAsUnsupported() throws IOException {
    writeLegacyOperatorState(5);
    assertThat(CliResult.run("dump", root).assertExitCode(1).err())
        .contains("older than Flink 1.8")
        .doesNotContain("job's jar");
    assertThat(CliResult.run("verify", root).assertSuccess().out())
        .contains("older than Flink 1.8");
  }

  @Test
  void reportsFlink16StateHeaderAsUnsupported() throws IOException {
    writeLegacyOperatorState(4);
    assertThat(CliResult.run("verify", root).assertExitCode(3).out())
        .contains("older than Flink 1.8");
  }

  private static String getListedKind(Path snapshot) {
    return CliResult.run("ls", "--json", snapshot)
        .assertSuccess()
        .parseJson()
        .at("/snapshots/0/kind")
        .asString();
  }

  private static Metadata readMetadata(SnapshotFormatFixture sample) throws IOException {
    return FlinkMetadata.read(Files.readAllBytes(sample.getPath().resolve("_metadata")));
  }

  /// Metadata version 3 has no checkpoint properties.
  private Path writeAsFlink115(SnapshotFormatFixture sample, String name) throws IOException {
    Metadata original = readMetadata(sample);
    Path directory = Files.createDirectory(root.resolve(name));
    for (Path file : sample.listFiles()) {
      if (file.getParent().equals(sample.getPath())) {
        Files.copy(file, directory.resolve(file.getFileName()));
      }
    }
    var old =
        new Metadata(3, original.checkpointId(), List.of(), original.operators(), new byte[0]);
    Files.write(directory.resolve("_metadata"), FlinkMetadata.write(old));
    return directory;
  }

  /// Writes the `_metadata` of an incremental checkpoint whose files are all in `directoryUri`.
  private static Path writeSampleWithFilesAt(String directoryUri, Path jobDirectory)
      throws IOException {
    Metadata original = readMetadata(SnapshotFormatFixture.INCREMENTAL);
    UnaryOperator<StreamHandle> relocate =
        stream -> new StreamHandle.Absolute(directoryUri + UUID.randomUUID(), stream.size());
    List<OperatorEntry> operators =
        original.operators().stream()
            .map(operator ->
                operator.withSubtasks(
                    operator.subtasks().stream().map(it -> it.mapStreams(relocate)).toList()))
            .toList();
    Path checkpoint = Files.createDirectories(jobDirectory.resolve("chk-1"));
    Files.write(
        checkpoint.resolve("_metadata"), FlinkMetadata.write(original.withOperators(operators)));
    return checkpoint;
  }

  /// Writes a list state whose serializer is stored as a `TypeSerializerConfigSnapshot`.
  private void writeLegacyOperatorState(int headerVersion) throws IOException {
    var out = new DataOutputSerializer(256);
    out.writeInt(headerVersion);
    out.writeShort(1); // The state count.
    out.writeUTF("offsets");
    out.writeInt(1); // BackendStateType.OPERATOR
    out.writeInt(1); // The option count.
    out.writeUTF("OPERATOR_STATE_DISTRIBUTION_MODE");
    out.writeUTF("SPLIT_DISTRIBUTE");
    out.writeInt(1); // The serializer count.
    out.writeUTF("VALUE_SERIALIZER");
    out.writeInt(2); // The envelope version.
    out.writeUTF("org.apache.flink.api.common.typeutils.ParameterlessTypeSerializerConfig");
    out.writeInt(0x7a53c4f0); // The adapter version.
    out.writeInt(1); // The version and length of the Java-serialized serializer, left empty.
    out.writeInt(0);
    out.writeInt(1); // The version and content of the configuration.
    out.writeUTF("org.apache.flink.api.common.typeutils.base.LongSerializer");
    out.writeShort(0); // The broadcast state count.
    var state =
        new OperatorStateHandle.StateMetaInfo(
            new long[] {out.length()}, OperatorStateHandle.Mode.SPLIT_DISTRIBUTE);
    out.writeLong(42);
    var handle =
        new OperatorStreamStateHandle(
            Map.of("offsets", state), new ByteStreamStateHandle("inline", out.getCopyOfBuffer()));
    FlinkMetadata.writeSnapshot(
        root,
        "uid",
        "Name",
        1,
        OperatorSubtaskState.builder().setManagedOperatorState(handle).build());
  }
}
