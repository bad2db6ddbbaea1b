package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Snapshots written by a release must restore completely in every later release. Each directory is
/// the savepoint of two subtasks with timers, and values, lists and maps with a TTL; `rows.txt`
/// lists its rows. Add new directories, and never regenerate the existing ones.
class StoredFormatTest {
  @ParameterizedTest
  @ValueSource(strings = {"format-1/native", "format-1/canonical"})
  void restoresAllRows(String name, @TempDir Path directory) throws Exception {
    Path savepoint = Path.of(getClass().getResource("/" + name).toURI());
    List<KeyedStateHandle> handles;
    try (var in = new DataInputStream(Files.newInputStream(savepoint.resolve("_metadata")))) {
      handles =
          Checkpoints.loadCheckpointMetadata(in, getClass().getClassLoader(), savepoint.toString())
              .getOperatorStates()
              .stream()
              .flatMap(operator -> operator.getStates().stream())
              .flatMap(subtask -> subtask.getManagedKeyedState().stream())
              .toList();
    }
    try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, new AtomicLong())) {
      subtasks.start(KeyedBackendHarness.createStatewardBackend("16m"), 1, handles);
      assertThat(subtasks.readRows())
          .isNotEmpty()
          .isEqualTo(Files.readAllLines(savepoint.resolveSibling("rows.txt")));
    }
  }
}
