package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle.ChangelogStateBackendHandleImpl;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandleStreamImpl;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.BackendStateType;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshotReadersWriters;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/// Tests `inspect` on minimal snapshots that are built with Flink's classes.
class InspectTest {
  private static final KeyGroupRange ONE_GROUP = KeyGroupRange.of(0, 0);

  @TempDir Path directory;

  @Test
  void reportsNoAdviceForWellConfiguredJob() {
    JsonNode result =
        CliResult.run("inspect", "--json", SnapshotFormatFixture.CANONICAL.getPath())
            .assertSuccess()
            .parseJson();
    assertThat(result.get("kind").asString()).isEqualTo("canonical-savepoint");
    assertThat(result.get("advice")).isEmpty();
    assertThat(FormatsTest.findOrdersOperator(result).get("states"))
        .allMatch(state -> !state.has("rows"));
  }

  @Test
  void warnsAboutMissingUidKryoAndLargeUnionState() throws Exception {
    var config = new ExecutionConfig();
    try (var backend =
        new DefaultOperatorStateBackendBuilder(
                getClass().getClassLoader(), config, false, List.of(), new CloseableRegistry())
            .build()) {
      backend
          .getUnionListState(new ListStateDescriptor<>("partitions", LongSerializer.INSTANCE))
          .addAll(LongStream.range(0, 20_000).boxed().toList());
      backend.getListState(
          new ListStateDescriptor<>(
              "ids", new KryoSerializer<>(UUID.class, config.getSerializerConfig())));
      var pending =
          backend.snapshot(
              1,
              1,
              new MemCheckpointStreamFactory(1 << 20),
              CheckpointOptions.forCheckpointWithDefaultLocation());
      pending.run();
      FlinkMetadata.writeSnapshot(
          directory,
          null,
          "Evil\u001b[2J",
          1,
          OperatorSubtaskState.builder()
              .setManagedOperatorState(pending.get().getJobManagerOwnedSnapshot())
              .build());
    }
    assertThat(
            CliResult.run("inspect", "--json", directory)
                .assertSuccess()
                .parseJson()
                .get("advice")
                .valueStream()
                .map(advice -> advice.get("code").asString()))
        .containsExactlyInAnyOrder("no-uid", "kryo", "swollen-union");
    assertThat(CliResult.run("inspect", directory).assertSuccess().out())
        .contains("Advice", "java.util.UUID", "20,000 elements")
        .doesNotContain("\u001b");
  }

  @Test
  void usesRecordedTtlInInspectAndPurge() throws IOException {
    StateMetaInfoSnapshot plain =
        createStateMetaInfo(
            StateDescriptor.Type.VALUE,
            new TtlStateFactory.TtlSerializer<>(LongSerializer.INSTANCE, LongSerializer.INSTANCE));
    Map<String, String> options = new HashMap<>(plain.getOptionsImmutable());
    options.put("stateward.ttl.millis", "7200000");
    writeSnapshot(
        createCanonicalHandle(
            new StateMetaInfoSnapshot(
                "seen",
                BackendStateType.KEY_VALUE,
                options,
                plain.getSerializerSnapshotsImmutable()),
            new byte[16]));
    assertThat(
            CliResult.run("inspect", "--json", directory)
                .assertSuccess()
                .parseJson()
                .at("/operators/0/states/0/ttlMillis")
                .asLong())
        .isEqualTo(7_200_000);
    assertThat(CliResult.run("inspect", directory).assertSuccess().out()).contains("2 h");
    assertThat(
            CliResult.run(
                    "rewrite",
                    "--dry-run",
                    directory,
                    directory + "-out",
                    "--purge-expired",
                    "--at",
                    "1970-01-01T02:00:00Z")
                .assertSuccess()
                .out())
        .contains("2 rows");
  }

  @Test
  void streamsAListOfAMillionElements() throws IOException {
    ByteBuffer list = ByteBuffer.allocate(9_000_000);
    LongStream.range(0, 1_000_000).forEach(i -> list.putLong(i).put((byte) ','));
    writeSnapshot(
        createCanonicalHandle(
            createStateMetaInfo(
                StateDescriptor.Type.LIST, new ListSerializer<>(LongSerializer.INSTANCE)),
            Arrays.copyOf(list.array(), list.capacity() - 1)));
    Path out = directory.resolveSibling(directory.getFileName() + "-out");
    try {
      CliResult.run("rewrite", directory, out, "--max-parallelism", "2").assertSuccess();
      JsonNode state =
          CliResult.run("inspect", "--scan", "--json", out)
              .assertSuccess()
              .parseJson()
              .at("/operators/0/states/0");
      assertThat(state.get("rows").asLong()).isEqualTo(2_000_000);
      assertThat(state.get("largestKeys").valueStream().map(key -> key.get("key").asString()))
          .containsExactlyInAnyOrder("a", "b");
      CliResult.run("verify", out).assertSuccess();
    } finally {
      FileUtils.deleteDirectory(out.toFile());
    }
  }

  @Test
  void detectsValueLengthMismatch() throws IOException {
    writeSnapshot(
        createCanonicalHandle(
            createStateMetaInfo(StateDescriptor.Type.VALUE, LongSerializer.INSTANCE), new byte[9]));
    assertThat(CliResult.run("verify", directory).assertExitCode(1).out())
        .contains("value length mismatch", "remain after decoding", "2 faults");
  }

  @Test
  void listsForStStatesAndReportsUnreadRows() throws IOException {
    StateMetaInfoSnapshot plain =
        createStateMetaInfo(StateDescriptor.Type.VALUE, LongSerializer.INSTANCE);
    var async =
        new StateMetaInfoSnapshot(
            "seen",
            BackendStateType.KEY_VALUE_V2,
            plain.getOptionsImmutable(),
            plain.getSerializerSnapshotsImmutable());
    writeSnapshot(
        new IncrementalRemoteKeyedStateHandle(
            new UUID(1, 2),
            ONE_GROUP,
            1,
            List.of(),
            List.of(),
            createInlineHandle(serializeHeader(async))));
    assertUnread("ForSt");
  }

  @Test
  void listsChangelogStatesAndSuggestsCanonicalSavepoint() throws IOException {
    var change = new DataOutputSerializer(256);
    change.writeByte(8);
    change.writeInt(StateMetaInfoSnapshotReadersWriters.CURRENT_STATE_META_INFO_SNAPSHOT_VERSION);
    StateMetaInfoSnapshotReadersWriters.getWriter()
        .writeStateMetaInfoSnapshot(
            createStateMetaInfo(StateDescriptor.Type.VALUE, LongSerializer.INSTANCE), change);
    // An uncompressed changelog with one group of one metadata change (key group -1).
    var log = new DataOutputSerializer(256);
    log.writeBoolean(false);
    for (int number : new int[] {1, 1, -1, change.length()}) {
      log.writeInt(number);
    }
    log.write(change.getCopyOfBuffer());
    var changes =
        new ChangelogStateHandleStreamImpl(
            List.of(Tuple2.of(createInlineHandle(log), 0L)), ONE_GROUP, 1, 1, "filesystem");
    writeSnapshot(
        new ChangelogStateBackendHandleImpl(List.of(), List.of(changes), ONE_GROUP, 1, 0, 1));
    assertUnread("canonical savepoint");
  }

  private void assertUnread(String explanation) {
    CliResult scan = CliResult.run("inspect", "--scan", "--json", directory).assertExitCode(1);
    assertThat(scan.parseJson().at("/operators/0/states/0").propertyNames())
        .contains("name")
        .doesNotContain("rows");
    assertThat(scan.err()).contains(explanation);
    CliResult.run("rewrite", directory, directory + "-out").assertError(3, explanation);
  }

  private void writeSnapshot(KeyedStateHandle handle) throws IOException {
    FlinkMetadata.writeSnapshot(
        directory,
        "uid",
        "Name",
        1,
        OperatorSubtaskState.builder().setManagedKeyedState(handle).build());
  }

  private static StateMetaInfoSnapshot createStateMetaInfo(
      StateDescriptor.Type kind, TypeSerializer<?> serializer) {
    return new RegisteredKeyValueStateBackendMetaInfo<>(
            kind, "seen", VoidNamespaceSerializer.INSTANCE, serializer)
        .snapshot();
  }

  private static DataOutputSerializer serializeHeader(StateMetaInfoSnapshot state)
      throws IOException {
    var out = new DataOutputSerializer(1024);
    new KeyedBackendSerializationProxy<>(StringSerializer.INSTANCE, List.of(state), false)
        .write(out);
    return out;
  }

  /// Creates a canonical state handle in which the keys `a` and `b` both map to `value`.
  private static KeyedStateHandle createCanonicalHandle(StateMetaInfoSnapshot state, byte[] value)
      throws IOException {
    DataOutputSerializer out = serializeHeader(state);
    var offsets = new KeyGroupRangeOffsets(ONE_GROUP, new long[] {out.length()});
    out.writeShort(0);
    for (byte[] key : List.of(new byte[] {0, 2, 'a', 0}, new byte[] {(byte) 0x80, 2, 'b', 0})) {
      out.writeInt(key.length);
      out.write(key);
      out.writeInt(value.length);
      out.write(value);
    }
    out.writeShort(0xffff);
    return new KeyGroupsSavepointStateHandle(offsets, createInlineHandle(out));
  }

  private static StreamStateHandle createInlineHandle(DataOutputSerializer bytes) {
    return new ByteStreamStateHandle("inline", bytes.getCopyOfBuffer());
  }
}
