package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The log options of Flink's RocksDB backend, and the options that have no effect.
class RocksDbOptionsTest {
  private static final String PREFIX = "state.backend.rocksdb.";

  private Path localDirectory;
  private Path logDirectory;
  private KeyedBackendHarness subtasks;

  @BeforeEach
  void createHarness(@TempDir Path directory) throws IOException {
    localDirectory = directory.resolve("local");
    logDirectory = Files.createDirectory(directory.resolve("log"));
    subtasks = new KeyedBackendHarness(directory, new AtomicLong());
  }

  @AfterEach
  void closeHarness() throws Exception {
    System.clearProperty("log.file");
    subtasks.close();
  }

  @Test
  void listsIgnoredAndMisspelledOptions() {
    Configuration config =
        createConfiguration(
            Map.of(
                "log.level", "INFO_LEVEL",
                "metrics.estimate-num-keys", "true",
                "metrics.estimate-num-key", "true",
                "block.cache-size", "1g"));
    config.setString("state.backend.type", "rocksdb");

    assertThat(IgnoredOptions.findKeys(config))
        .containsExactly(PREFIX + "block.cache-size", PREFIX + "metrics.estimate-num-key");
  }

  @Test
  void writesAndRetainsLogsInTheConfiguredDirectory() throws Exception {
    startBackend(
        Map.of(
            "log.dir", logDirectory.toString(),
            "log.level", "INFO_LEVEL",
            "log.max-file-size", "3mb",
            "log.file-num", "7"));
    subtasks.stop();

    assertThat(listLogs(logDirectory))
        .singleElement()
        .satisfies(log ->
            assertThat(log)
                .content()
                .contains("max_log_file_size: 3145728", "keep_log_file_num: 7", "Shutdown"));
  }

  @Test
  void writesLogsBesideTheTaskManagersAndDeletesOnlyItsOwn() throws Exception {
    Path taskManagerLog = Files.createFile(logDirectory.resolve("taskmanager.log"));
    Path otherLog = Files.createFile(logDirectory.resolve("job_0_op_operator_uuid_0_db_LOG"));
    System.setProperty("log.file", taskManagerLog.toString());

    startBackend(Map.of());
    assertThat(listLogs(logDirectory)).hasSize(2);
    assertThat(listLogs(localDirectory)).isEmpty();

    subtasks.stop();
    assertThat(listLogs(logDirectory)).containsExactly(otherLog);
    assertThat(taskManagerLog).exists();
  }

  @Test
  void logsInTheDatabaseIfItsPathIsTooLongForAFileName() throws Exception {
    localDirectory = localDirectory.resolve("d".repeat(200));

    startBackend(Map.of("log.dir", logDirectory.toString()));

    assertThat(listLogs(logDirectory)).isEmpty();
    assertThat(listLogs(localDirectory)).hasSize(1);
  }

  @Test
  void logsInTheDatabaseIfTheLogDirectoryCannotBeCreated() throws Exception {
    Path file = Files.createFile(logDirectory.resolve("file"));

    startBackend(Map.of("log.dir", file.toString()));

    assertThat(listLogs(localDirectory)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"log.dir, logs, an absolute path", "log.file-num, 0, at least 1"})
  void rejectsInvalidLogOptions(String option, String value, String expected) {
    assertThatThrownBy(() -> startBackend(Map.of(option, value)))
        .isInstanceOf(IllegalConfigurationException.class)
        .hasMessageContainingAll(PREFIX + option, value, expected);
  }

  private void startBackend(Map<String, String> options) throws Exception {
    subtasks.start(new StatewardBackend(createConfiguration(options)), 1, List.of());
    var descriptor = KeyedStateKind.VALUE.createDescriptor("state", StateTtlConfig.DISABLED);
    KeyedStateKind.VALUE.addValue(subtasks.getState("key", "", descriptor), "value");
  }

  private Configuration createConfiguration(Map<String, String> options) {
    Configuration config = new Configuration();
    config.setString(PREFIX + "localdir", localDirectory.toString());
    options.forEach((option, value) -> config.setString(PREFIX + option, value));
    return config;
  }

  private static List<Path> listLogs(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files.filter(file -> file.getFileName().toString().endsWith("LOG")).toList();
    }
  }
}
