package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.OperatorId;
import io.stateward.savepoint.metadata.StreamHandle;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.checkpoint.CheckpointProperties;
import org.apache.flink.runtime.checkpoint.CheckpointRetentionPolicy;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.FinishedOperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.FullyFinishedOperatorState;
import org.apache.flink.runtime.checkpoint.MasterState;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.checkpoint.channel.InputChannelInfo;
import org.apache.flink.runtime.checkpoint.channel.ResultSubpartitionInfo;
import org.apache.flink.runtime.checkpoint.filemerging.LogicalFile;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.checkpoint.metadata.MetadataSerializers;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.InputChannelStateHandle;
import org.apache.flink.runtime.state.InputStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.MergedInputChannelStateHandle;
import org.apache.flink.runtime.state.MergedResultSubpartitionStateHandle;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.OperatorStreamStateHandle;
import org.apache.flink.runtime.state.OutputStateHandle;
import org.apache.flink.runtime.state.ResultSubpartitionStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle.ChangelogStateBackendHandleImpl;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandleStreamImpl;
import org.apache.flink.runtime.state.changelog.SequenceNumber;
import org.apache.flink.runtime.state.changelog.inmemory.InMemoryChangelogStateHandle;
import org.apache.flink.runtime.state.filemerging.DirectoryStreamStateHandle;
import org.apache.flink.runtime.state.filemerging.EmptyFileMergingOperatorStreamStateHandle;
import org.apache.flink.runtime.state.filemerging.FileMergingOperatorStreamStateHandle;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Every kind of handle, in every version that Flink's writers can still produce.
class MetadataTest {
  private static final KeyGroupRange RANGE = KeyGroupRange.of(2, 4);

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(ints = {3, 4, 5, 6})
  void roundTripsFlinkMetadata(int version) throws IOException {
    byte[] bytes = serializeWithFlink(version);
    Files.write(directory.resolve("_metadata"), bytes);
    FlinkMetadata.assertRoundTripMatchesFlink(bytes, directory.toString());
    assertThat(FlinkMetadata.read(bytes).version()).isEqualTo(version);
  }

  @Test
  void writesVersion2ReadableByFlink() throws IOException {
    Metadata newer = FlinkMetadata.read(serializeWithFlink(3));
    OperatorEntry keyed = newer.operators().getFirst();
    var operator =
        new OperatorEntry(
            keyed.id(), null, null, 8, 16, null, false, keyed.subtasks().subList(0, 3));
    byte[] bytes =
        FlinkMetadata.write(
            new Metadata(2, 7, newer.masterStates(), List.of(operator), new byte[0]));
    Files.write(directory.resolve("_metadata"), bytes);
    FlinkMetadata.assertRoundTripMatchesFlink(bytes, directory.toString());
  }

  @Test
  void mapsEveryStreamHandle() throws IOException {
    Metadata metadata = FlinkMetadata.read(serializeWithFlink(6));
    UnaryOperator<StreamHandle> move =
        stream -> new StreamHandle.Absolute("file:/moved", stream.size());
    List<OperatorEntry> moved =
        metadata.operators().stream()
            .map(operator ->
                operator.withSubtasks(
                    operator.subtasks().stream().map(subtask -> subtask.mapStreams(move)).toList()))
            .toList();
    byte[] bytes = FlinkMetadata.write(metadata.withOperators(moved));
    FlinkMetadata.assertRoundTripMatchesFlink(bytes, directory.toString());
    assertThat(new String(bytes, StandardCharsets.ISO_8859_1)).doesNotContain("original");
  }

  @Test
  void rejectsEveryTruncation() throws IOException {
    byte[] bytes = serializeWithFlink(6);
    for (int length = 0; length < bytes.length; length++) {
      byte[] truncated = Arrays.copyOf(bytes, length);
      assertThatThrownBy(() -> FlinkMetadata.read(truncated))
          .as("truncated to %d bytes", length)
          .isInstanceOf(DamagedSnapshotException.class);
    }
  }

  @Test
  void reportsUnsupportedVersion() throws IOException {
    byte[] bytes = serializeWithFlink(6);
    bytes[7] = 7;
    assertThatThrownBy(() -> FlinkMetadata.read(bytes)).hasMessageContaining("format version 7");
  }

  /// Throws `AssertionError` if it is deserialized.
  private static final class FailOnDeserialization implements java.io.Serializable {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("unused") // Called by Java serialization, were it used.
    private void readObject(ObjectInputStream in) {
      throw new AssertionError("a class referenced by the snapshot was deserialized");
    }
  }

  @Test
  void doesNotDeserializeCheckpointProperties() throws IOException {
    Metadata metadata = FlinkMetadata.read(serializeWithFlink(6));
    byte[] bytes =
        FlinkMetadata.write(
            new Metadata(
                6,
                1,
                List.of(),
                metadata.operators(),
                InstantiationUtil.serializeObject(new FailOnDeserialization())));
    assertThat(FlinkMetadata.read(bytes).properties()).isNotEmpty();
    assertThat(FlinkMetadata.read(bytes).kind()).isNotEqualTo(metadata.kind());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a", "dedup", "a uid that is longer than one block of the hash", "größe-日本"})
  void hashesUidsAsFlinkDoes(String uid) {
    assertThat(OperatorId.ofUid(uid))
        .hasToString(
            new OperatorID(StreamGraphHasherV2.generateUserSpecifiedHash(uid)).toHexString());
  }

  private static byte[] serializeWithFlink(int version) throws IOException {
    var operator = new OperatorState("Name", "uid", new OperatorID(-1, 2), 8, 16);
    operator.setCoordinatorState(new ByteStreamStateHandle("coordinator", new byte[3]));
    var offsets = new KeyGroupRangeOffsets(RANGE, new long[] {5, 0, 9});
    var database =
        new IncrementalRemoteKeyedStateHandle(
            new UUID(1, 2),
            RANGE,
            7,
            List.of(HandleAndLocalPath.of(createFileHandle(), "000007.sst")),
            List.of(HandleAndLocalPath.of(createInlineHandle(), "CURRENT")),
            createInlineHandle());
    var relative = new RelativeFileStateHandle(createPath(), "original-relative", 40);
    var segment =
        new SegmentFileStateHandle(
            createPath(),
            8,
            16,
            CheckpointedStateScope.SHARED,
            new LogicalFile.LogicalFileId("logical"));
    var changes =
        new ChangelogStateHandleStreamImpl(
            List.of(Tuple2.of(createFileHandle(), 0L)), RANGE, 100, 100, "filesystem");
    var noChanges =
        new InMemoryChangelogStateHandle(
            List.of(), SequenceNumber.of(1), SequenceNumber.of(2), RANGE);
    var states =
        Map.of(
            "union",
            new OperatorStateHandle.StateMetaInfo(
                new long[] {4, 8}, OperatorStateHandle.Mode.UNION));
    var directoryHandle =
        DirectoryStreamStateHandle.of(new org.apache.flink.core.fs.Path("file:/directory"));
    var input =
        new InputChannelStateHandle(
            0, new InputChannelInfo(1, 2), createFileHandle(), List.of(3L), 10);
    var output =
        new ResultSubpartitionStateHandle(
            0, new ResultSubpartitionInfo(1, 2), createFileHandle(), List.of(13L), 20);
    List<InputStateHandle> inputs = new ArrayList<>(List.of(input));
    List<OutputStateHandle> outputs = new ArrayList<>(List.of(output));
    if (version == 6) {
      inputs.add(MergedInputChannelStateHandle.fromChannelHandles(List.of(input)));
      outputs.add(MergedResultSubpartitionStateHandle.fromChannelHandles(List.of(output)));
    }
    List<OperatorSubtaskState.Builder> subtasks =
        List.of(
            newSubtaskBuilder()
                .setManagedKeyedState(new KeyGroupsSavepointStateHandle(offsets, relative)),
            newSubtaskBuilder()
                .setManagedKeyedState(database)
                .setRawKeyedState(new KeyGroupsStateHandle(offsets, createFileHandle())),
            newSubtaskBuilder()
                .setManagedOperatorState(
                    new OperatorStreamStateHandle(states, createInlineHandle()))
                .setRawOperatorState(new OperatorStreamStateHandle(states, createFileHandle())),
            newSubtaskBuilder()
                .setManagedKeyedState(
                    new ChangelogStateBackendHandleImpl(
                        List.of(database), List.of(changes, noChanges), RANGE, 7, 6, 100)),
            newSubtaskBuilder()
                .setManagedOperatorState(
                    new FileMergingOperatorStreamStateHandle(
                        directoryHandle, directoryHandle, states, segment)),
            newSubtaskBuilder()
                .setManagedOperatorState(
                    EmptyFileMergingOperatorStreamStateHandle.create(
                        directoryHandle, directoryHandle)),
            newSubtaskBuilder()
                .setInputChannelState(new StateObjectCollection<>(inputs))
                .setResultSubpartitionState(new StateObjectCollection<>(outputs)));
    for (int i = 0; i < subtasks.size(); i++) {
      operator.putState(i, subtasks.get(i).build());
    }
    operator.putState(7, FinishedOperatorSubtaskState.INSTANCE);
    var metadata =
        new CheckpointMetadata(
            7,
            List.of(
                operator, new FullyFinishedOperatorState(null, null, new OperatorID(3, 4), 1, 1)),
            List.of(new MasterState("hook", new byte[] {1}, 2)),
            CheckpointProperties.forCheckpoint(CheckpointRetentionPolicy.RETAIN_ON_CANCELLATION));
    var out = new ByteArrayOutputStream();
    Checkpoints.storeCheckpointMetadata(
        metadata, new DataOutputStream(out), MetadataSerializers.getSerializer(version));
    return out.toByteArray();
  }

  private static OperatorSubtaskState.Builder newSubtaskBuilder() {
    return OperatorSubtaskState.builder();
  }

  private static org.apache.flink.core.fs.Path createPath() {
    return new org.apache.flink.core.fs.Path("file:/original");
  }

  private static StreamStateHandle createFileHandle() {
    return new FileStateHandle(createPath(), 100);
  }

  private static StreamStateHandle createInlineHandle() {
    return new ByteStreamStateHandle("original", new byte[12]);
  }
}
