package io.stateward.flink.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LegacyConfigurationTest {
  @TempDir Path home;

  @ParameterizedTest
  @CsvSource({
    "flink-dist-1.20.1.jar, 1",
    "flink-dist_2.12-1.14.6.jar, 1",
    "flink-dist-2.2.0.jar, 2",
    "flink-dist-2.3.0.jar, 2",
    "unknown.jar, 2"
  })
  void selectsFileByFlinkRelease(String jar, int expectedPort) throws IOException {
    installJar(jar);
    writeFile("flink-conf.yaml", "rest.port: 1");
    writeFile("config.yaml", "rest.port: 2");
    assertThat(loadConfiguration().get(RestOptions.PORT)).isEqualTo(expectedPort);
  }

  @ParameterizedTest
  @CsvSource({"flink-dist-1.20.1.jar, true", "unknown.jar, true", "flink-dist-2.2.0.jar, false"})
  void appliesRemovedKeyUnlessReleaseIsFlink2(String jar, boolean expected) throws IOException {
    installJar(jar);
    writeFile("config.yaml", "security.ssl.enabled: true\nsecurity.ssl.internal.enabled: false");
    assertThat(SecurityOptions.isRestSSLEnabled(loadConfiguration())).isEqualTo(expected);
    assertThat(SecurityOptions.isInternalSSLEnabled(loadConfiguration())).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "cluster.evenly-spread-out-slots: true, taskmanager.load-balance.mode, SLOTS",
    "taskmanager.heap.size: 3g, taskmanager.memory.process.size, 3g",
    "jobmanager.heap.mb: 2048, jobmanager.memory.process.size, 2048m",
    "state.backend.rocksdb.checkpointdir: /ssd, state.backend.rocksdb.localdir, /ssd",
    "table.exec.topn-cache-size: 7, table.exec.rank.topn-cache-size, 7",
    "jobmanager.scheduler: ng, jobmanager.scheduler, Default",
    "state.backend: jobmanager, execution.checkpointing.storage, jobmanager"
  })
  void translatesRemovedOptions(String line, String key, String expected) throws IOException {
    writeFile("flink-conf.yaml", line);
    assertThat(loadConfiguration().toMap()).containsEntry(key, expected);
  }

  @ParameterizedTest
  @CsvSource({
    "state.backend: filesystem, HashMapStateBackend",
    "state.backend.type: JobManager, HashMapStateBackend",
    "state.backend: org.apache.flink.runtime.state.filesystem.FsStateBackendFactory, HashMapStateBackend",
    "state.backend: org.apache.flink.contrib.streaming.state.RocksDBStateBackendFactory, EmbeddedRocksDBStateBackend"
  })
  void translatesBackendToNameThatFlinkLoads(String line, String expectedClass) throws Exception {
    writeFile("flink-conf.yaml", line);
    var backend =
        StateBackendLoader.loadStateBackendFromConfig(
            loadConfiguration(), getClass().getClassLoader(), null);
    assertThat(backend.getClass().getSimpleName()).isEqualTo(expectedClass);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"hdfs:///saved\"", "'hdfs:///saved'", "hdfs:///saved"})
  void removesQuotesOnlyFromPathOptions(String value) throws IOException {
    writeFile("flink-conf.yaml", "state.savepoints.dir: " + value + "\nenv.java.opts: " + value);
    assertThat(loadConfiguration().get(CheckpointingOptions.SAVEPOINT_DIRECTORY))
        .isEqualTo("hdfs:///saved");
    assertThat(loadConfiguration().toMap()).containsEntry("env.java.opts", value);
  }

  @Test
  void acceptsInvalidUtf8OnlyInComments() throws IOException {
    Path file = writeFile("flink-conf.yaml", "");
    Files.writeString(file, "# Größe\nrest.port: 1 # für alle\n", ISO_8859_1);
    assertThat(loadConfiguration().toMap()).isEqualTo(Map.of("rest.port", "1"));
    Files.writeString(file, "\npipeline.name: Größe\n", ISO_8859_1);
    assertThatThrownBy(this::loadConfiguration).hasMessageContaining("line 2 is not UTF-8");
  }

  @Test
  void rejectsALineThatFlinkWouldSkip() throws IOException {
    writeFile("flink-conf.yaml", "rest.port:\t1");
    assertThatThrownBy(this::loadConfiguration).hasMessageContaining("line 1: expected");
  }

  @Test
  void readsTheDirectoryThatTheLauncherRenamed() throws IOException {
    Path directory = writeFile("flink-conf.yaml", "rest.port: 1").resolveSibling("");
    var environment = Map.of(FlinkConfigurations.LEGACY_DIRECTORY_VARIABLE, directory.toString());
    assertThat(FlinkConfigurations.load(environment, Map.of()).get(RestOptions.PORT)).isEqualTo(1);
  }

  private void installJar(String name) throws IOException {
    Files.createFile(Files.createDirectories(home.resolve("lib")).resolve(name));
  }

  private Path writeFile(String name, String text) throws IOException {
    return Files.writeString(Files.createDirectories(home.resolve("conf")).resolve(name), text);
  }

  private Configuration loadConfiguration() throws IOException {
    return FlinkConfigurations.load(Map.of("FLINK_HOME", home.toString()), Map.of());
  }
}
