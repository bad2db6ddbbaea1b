package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.UnixOperatingSystemMXBean;
import io.stateward.flink.backend.KeyedBackendHarness.Format;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// File sharing, recorded metadata and rejected input of snapshots.
class SnapshotsTest {
  private static final StateTtlConfig TTL =
      StateTtlConfig.newBuilder(Duration.ofHours(1)).updateTtlOnReadAndWrite().build();

  @TempDir Path directory;

  private final AtomicLong clock = new AtomicLong(1234);
  private KeyedBackendHarness subtasks;

  @BeforeEach
  void startSubtasks() throws Exception {
    subtasks = new KeyedBackendHarness(directory, clock);
    restoreSubtasks(List.of());
    for (int i = 0; i < 2_000; i++) {
      KeyedStateKind.VALUE.addValue(getState("key-" + i), "value-" + i);
    }
  }

  @AfterEach
  void stopSubtasks() throws Exception {
    subtasks.close();
  }

  @Test
  void uploadsOnlyNewFilesAfterRestore() throws Exception {
    // Once compressed, the other rows are smaller than RocksDB's options file.
    Random random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      KeyedStateKind.VALUE.addValue(getState("random-" + i), Long.toHexString(random.nextLong()));
    }
    List<KeyedStateHandle> first = subtasks.takeSnapshot(Format.CHECKPOINT);
    restoreSubtasks(first);
    KeyedStateKind.VALUE.addValue(getState("another"), "value");
    var second =
        (IncrementalRemoteKeyedStateHandle) subtasks.takeSnapshot(Format.CHECKPOINT).getFirst();
    assertThat(getSharedFiles(second)).hasSize(2).containsAll(getSharedFiles(first.getFirst()));
    assertThat(second.getCheckpointedSize()).isLessThan(second.getStateSize() / 2);
  }

  @Test
  void doesNotReferenceFilesOfClaimedSavepoint() throws Exception {
    // Flink's RocksDB backend lists a native savepoint's SST files as shared.
    subtasks.start(
        KeyedBackendHarness.createRocksDbBackend(), 1, subtasks.takeSnapshot(Format.CANONICAL));
    List<KeyedStateHandle> savepoint = subtasks.takeSnapshot(Format.NATIVE);
    assertThat(getSharedFiles(savepoint.getFirst()))
        .isNotEmpty()
        .allMatch(RelativeFileStateHandle.class::isInstance);
    restoreSubtasks(savepoint);
    assertThat(getSharedFiles(subtasks.takeSnapshot(Format.CHECKPOINT).getFirst()))
        .isNotEmpty()
        .noneMatch(RelativeFileStateHandle.class::isInstance);
  }

  @Test
  void recordsTtlOfUnregisteredState() throws Exception {
    restoreSubtasks(subtasks.takeSnapshot(Format.CANONICAL));
    clock.set(5678);
    subtasks.keepsExpiredRows = false;
    var checkpoint =
        (IncrementalRemoteKeyedStateHandle) subtasks.takeSnapshot(Format.CHECKPOINT).getFirst();
    var header = new KeyedBackendSerializationProxy<String>(getClass().getClassLoader());
    try (var in = checkpoint.getMetaDataStateHandle().openInputStream()) {
      header.read(new DataInputViewStreamWrapper(in));
    }
    assertThat(header.getStateMetaInfoSnapshots().getFirst().getOptionsImmutable())
        .containsAllEntriesOf(
            Map.of(
                "stateward.ttl.millis", "3600000",
                "stateward.ttl.update", "OnReadAndWrite",
                "stateward.ttl.visibility", "NeverReturnExpired",
                "stateward.snapshot.time", "5678"));
  }

  @Test
  void restoresUnsortedCanonicalSavepointOfHeapBackend() throws Exception {
    List<String> rows = subtasks.readRows();
    subtasks.start(new HashMapStateBackend(), 2, subtasks.takeSnapshot(Format.CANONICAL));
    subtasks.getEnvironment().getExecutionConfig().setUseSnapshotCompression(true);
    subtasks.start(new HashMapStateBackend(), 2, subtasks.takeSnapshot(Format.CANONICAL));
    restoreSubtasks(subtasks.takeSnapshot(Format.CANONICAL));
    assertThat(subtasks.readRows()).hasSize(2_000).isEqualTo(rows);
  }

  @Test
  void rejectsCheckpointOfHeapBackend() throws Exception {
    subtasks.start(new HashMapStateBackend(), 1, subtasks.takeSnapshot(Format.CANONICAL));
    List<KeyedStateHandle> checkpoint = subtasks.takeSnapshot(Format.CHECKPOINT);
    assertThatThrownBy(() -> restoreSubtasks(checkpoint))
        .hasMessageContaining("heap backend's checkpoint");
  }

  @ParameterizedTest
  @EnumSource(Format.class)
  void failsRestoreOnTruncatedFileAndDeletesLocalFiles(Format format) throws Exception {
    List<KeyedStateHandle> snapshot = subtasks.takeSnapshot(format);
    try (Stream<Path> files = Files.list(directory)) {
      Path largest =
          files
              .filter(Files::isRegularFile)
              .max(Comparator.comparingLong(file -> file.toFile().length()))
              .orElseThrow();
      Files.write(
          largest, Arrays.copyOf(Files.readAllBytes(largest), (int) Files.size(largest) / 2));
    }
    assertThatThrownBy(() -> restoreSubtasks(snapshot))
        .isInstanceOf(BackendBuildingException.class);
    assertThat(directory.resolve("local")).isEmptyDirectory();
  }

  @Test
  void rejectsRescaleOfPartiallyMigratedState() throws Exception {
    subtasks.start(
        KeyedBackendHarness.createRocksDbBackend(), 2, subtasks.takeSnapshot(Format.CANONICAL));
    subtasks.getState(
        "key-1", "", KeyedStateKind.VALUE.createDescriptor("state", StateTtlConfig.DISABLED));
    List<KeyedStateHandle> partiallyMigrated = subtasks.takeSnapshot(Format.CHECKPOINT);
    assertThatThrownBy(() -> restoreSubtasks(partiallyMigrated))
        .hasMessageContainingAll("'state'", "different formats");
  }

  @Test
  void deletesAbortedCheckpointWithoutAffectingOthers() throws Exception {
    var backend = subtasks.backends.getFirst();
    var aborted =
        backend.snapshot(
            100,
            0,
            new MemCheckpointStreamFactory(1 << 20),
            CheckpointOptions.forCheckpointWithDefaultLocation());
    aborted.cancel(true);
    backend.notifyCheckpointAborted(100);
    List<String> rows = subtasks.readRows();
    try (Stream<Path> local = Files.walk(directory.resolve("local"), 2)) {
      assertThat(local.map(path -> path.getFileName().toString()))
          .noneMatch(name -> name.startsWith("chk-"));
    }
    restoreSubtasks(subtasks.takeSnapshot(Format.CHECKPOINT));
    assertThat(subtasks.readRows()).isEqualTo(rows);
  }

  @Test
  void leaksNoThreadsOrFilesAcrossRestarts() throws Exception {
    List<KeyedStateHandle> checkpoint = subtasks.takeSnapshot(Format.CHECKPOINT);
    var process = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long files = process.getOpenFileDescriptorCount();
    int threads = ManagementFactory.getThreadMXBean().getThreadCount();
    for (int restart = 0; restart < 200; restart++) {
      restoreSubtasks(checkpoint);
      assertThat(KeyedStateKind.VALUE.readContents(getState("key-" + restart)))
          .isEqualTo("value-" + restart);
      // The stream is intentionally not closed.
      assertThat(subtasks.backends.getFirst().getKeys("state", "").findFirst()).isPresent();
    }
    assertThat(process.getOpenFileDescriptorCount()).isLessThan(files + 20);
    assertThat(ManagementFactory.getThreadMXBean().getThreadCount()).isLessThan(threads + 20);
    assertThat(directory.resolve("local").toFile().list()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ignoresObjectMutationAfterUpdate(boolean objectReuse) throws Exception {
    var config = subtasks.getEnvironment().getExecutionConfig();
    var _ = objectReuse ? config.enableObjectReuse() : config.disableObjectReuse();
    restoreSubtasks(List.of());
    var state = subtasks.getState("key", "", new ValueStateDescriptor<>("array", int[].class));
    int[] array = {1};
    state.update(array);
    array[0] = 2;
    state.value()[0] = 3;
    assertThat(state.value()).containsExactly(1);
  }

  private State getState(String key) throws Exception {
    return subtasks.getState(key, "", KeyedStateKind.VALUE.createDescriptor("state", TTL));
  }

  private void restoreSubtasks(List<KeyedStateHandle> handles) throws Exception {
    String local = directory.resolve("local").toUri().toString();
    subtasks.start(KeyedBackendHarness.createStatewardBackend("localdir", local), 1, handles);
  }

  private static List<StreamStateHandle> getSharedFiles(KeyedStateHandle handle) {
    return ((IncrementalRemoteKeyedStateHandle) handle)
        .getSharedState().stream().map(HandleAndLocalPath::getHandle).toList();
  }
}
