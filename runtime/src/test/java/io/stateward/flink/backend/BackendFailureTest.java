package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.backend.KeyedBackendHarness.Format;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/// After an error, the task fails with its cause or continues correctly, and the last completed
/// checkpoint can still be restored.
class BackendFailureTest {
  private static final int KEY_COUNT = 2_000;

  @TempDir Path directory;
  @TempDir Path local;

  private KeyedBackendHarness subtasks;
  private List<KeyedStateHandle> completed;

  @BeforeEach
  void startSubtasks() throws Exception {
    subtasks = new KeyedBackendHarness(directory, new AtomicLong());
    restoreSubtasks(List.of());
    writeValues("first");
    completed = subtasks.takeSnapshot(Format.CHECKPOINT);
  }

  @AfterEach
  void assertCompletedCheckpointRestores() throws Exception {
    try (KeyedBackendHarness _ = subtasks) {
      restoreSubtasks(completed);
      assertValues("first");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void failsAllLaterCheckpointsAfterDiskFull() throws Exception {
    Files.createSymbolicLink(
        findLocalFile("CURRENT").resolveSibling("incoming-1.part"), Path.of("/dev/full"));
    writeValues("second");
    assertThatThrownBy(() -> subtasks.takeSnapshot(Format.CHECKPOINT))
        .hasStackTraceContaining("No space left on device");
    assertThatThrownBy(() -> subtasks.takeSnapshot(Format.CHECKPOINT))
        .hasStackTraceContaining("No space left on device");
  }

  @Test
  void writesCompleteCheckpointAfterFailedUpload() throws Exception {
    writeValues("second");
    var failing =
        subtasks
            .backends
            .getFirst()
            .snapshot(
                subtasks.allocateCheckpointId(),
                0,
                new MemCheckpointStreamFactory(2_000),
                CheckpointOptions.forCheckpointWithDefaultLocation());
    failing.run();
    assertThatThrownBy(failing::get).hasRootCauseInstanceOf(IOException.class);
    restoreSubtasks(subtasks.takeSnapshot(Format.CHECKPOINT));
    assertValues("second");
  }

  @Test
  void writesCompleteCheckpointsIfNotificationsAreLost() throws Exception {
    subtasks.notifiesCompletion = false;
    writeValues("second");
    subtasks.takeSnapshot(Format.CHECKPOINT);
    subtasks.takeSnapshot(Format.CHECKPOINT);
    subtasks.notifiesCompletion = true;
    subtasks.takeSnapshot(Format.CHECKPOINT);
    restoreSubtasks(subtasks.takeSnapshot(Format.CHECKPOINT));
    assertValues("second");
  }

  @Test
  void failsReadsAndSavepointsOnCorruptLocalFile() throws Exception {
    restoreSubtasks(completed);
    Path table = findLocalFile(".sst");
    byte[] bytes = Files.readAllBytes(table);
    bytes[bytes.length / 2] ^= 1;
    Files.write(table, bytes);
    assertThatThrownBy(() -> assertValues("first"))
        .hasMessageContaining("Could not read state 'state'")
        .hasStackTraceContaining("checksum mismatch");
    assertThatThrownBy(() -> subtasks.takeSnapshot(Format.CANONICAL))
        .hasStackTraceContaining("checksum mismatch");
  }

  @ParameterizedTest
  @EnumSource(Format.class)
  void deletesLocalFilesAfterCancelledRestore(Format format) throws Exception {
    List<KeyedStateHandle> snapshot = subtasks.takeSnapshot(format);
    subtasks.cancelsRestores = true;
    assertThatThrownBy(() -> restoreSubtasks(snapshot))
        .isInstanceOf(BackendBuildingException.class);
    assertThat(local).isEmptyDirectory();
    subtasks.cancelsRestores = false;
  }

  private void writeValues(String value) throws Exception {
    for (int key = 0; key < KEY_COUNT; key++) {
      KeyedStateKind.VALUE.addValue(getState(key), value + key);
    }
  }

  private void assertValues(String value) throws Exception {
    for (int key = 0; key < KEY_COUNT; key++) {
      assertThat(KeyedStateKind.VALUE.readContents(getState(key))).isEqualTo(value + key);
    }
  }

  private State getState(int key) throws Exception {
    return subtasks.getState(
        "key-" + key, "", KeyedStateKind.VALUE.createDescriptor("state", StateTtlConfig.DISABLED));
  }

  private Path findLocalFile(String suffix) throws IOException {
    try (Stream<Path> files = Files.walk(local)) {
      return files
          .filter(file -> file.getParent().endsWith("db") && file.toString().endsWith(suffix))
          .findFirst()
          .orElseThrow();
    }
  }

  private void restoreSubtasks(List<KeyedStateHandle> handles) throws Exception {
    subtasks.start(
        KeyedBackendHarness.createStatewardBackend("localdir", local.toUri().toString()),
        1,
        handles);
  }
}
