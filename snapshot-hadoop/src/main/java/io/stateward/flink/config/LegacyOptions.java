package io.stateward.flink.config;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.StateBackendOptions;

/// Translates the keys and values that Flink 1.20 reads and Flink 2 has removed.
///
/// Each translated option is equivalent in Flink 1.20, so the result is valid for either release.
/// Keys that Flink 2 still accepts as deprecated, such as `state.savepoints.dir`, need none.
public final class LegacyOptions {
  private record Rename(String oldKey, String newKey) {}

  private static final List<Rename> RENAMES =
      List.of(
          new Rename("security.ssl.enabled", "security.ssl.rest.enabled"),
          new Rename("security.ssl.enabled", "security.ssl.internal.enabled"),
          new Rename("state.backend.rocksdb.checkpointdir", "state.backend.rocksdb.localdir"),
          new Rename(
              "execution.async-state.in-flight-records-limit",
              "execution.async-state.total-buffer-size"),
          new Rename(
              "execution.async-state.buffer-size", "execution.async-state.active-buffer-size"),
          new Rename(
              "execution.async-state.buffer-timeout",
              "execution.async-state.active-buffer-timeout"),
          new Rename("table.exec.topn-cache-size", "table.exec.rank.topn-cache-size"),
          new Rename(
              "table.exec.deduplicate.insert-and-updateafter-sensitive.enabled",
              "table.exec.deduplicate.insert-update-after-sensitive-enabled"),
          new Rename(
              "table.exec.deduplicate.mini-batch.compact-changes.enabled",
              "table.exec.deduplicate.mini-batch.compact-changes-enabled"),
          new Rename(
              "table.optimizer.sql-to-rel.project.merge.enabled",
              "table.optimizer.sql2rel.project-merge.enabled"));

  private LegacyOptions() {}

  /// Sets the replacement of each removed key, unless it is set already. The removed key remains.
  static void translateKeys(Configuration configuration) {
    Map<String, String> values = configuration.toMap();
    for (Rename rename : RENAMES) {
      Optional.ofNullable(values.get(rename.oldKey()))
          .ifPresent(value -> setIfAbsent(configuration, rename.newKey(), value));
    }
    if ("true".equalsIgnoreCase(values.get("cluster.evenly-spread-out-slots"))) {
      setIfAbsent(configuration, "taskmanager.load-balance.mode", "SLOTS");
    }
    String compression =
        values.getOrDefault(
            "taskmanager.network.batch-shuffle.compression.enabled",
            values.getOrDefault("taskmanager.network.blocking-shuffle.compression.enabled", ""));
    if (compression.equalsIgnoreCase("false")) {
      configuration.setString("taskmanager.network.compression.codec", "NONE");
    }
    translateHeapSize(configuration, "jobmanager", "heap");
    translateHeapSize(configuration, "taskmanager", "task.heap");
  }

  /// Replaces the removed names of state backends and schedulers.
  public static void translateValues(Configuration configuration) {
    String backend = configuration.get(StateBackendOptions.STATE_BACKEND);
    switch (backend.toLowerCase(Locale.ROOT)) {
      case "filesystem" -> setBackend(configuration, "hashmap");
      case "jobmanager", "org.apache.flink.runtime.state.memory.memorystatebackendfactory" -> {
        setBackend(configuration, "hashmap");
        configuration.set(CheckpointingOptions.CHECKPOINT_STORAGE, "jobmanager");
      }
      case "org.apache.flink.runtime.state.filesystem.fsstatebackendfactory" -> {
        setBackend(configuration, "hashmap");
        configuration.set(CheckpointingOptions.CHECKPOINT_STORAGE, "filesystem");
      }
      case "org.apache.flink.contrib.streaming.state.rocksdbstatebackendfactory",
          "org.apache.flink.contrib.streaming.state.embeddedrocksdbstatebackendfactory" ->
          setBackend(configuration, "rocksdb");
      default -> {}
    }
    String schedulerKey = JobManagerOptions.SCHEDULER.key();
    if (configuration.getString(schedulerKey, "").equalsIgnoreCase("ng")) {
      configuration.setString(schedulerKey, "Default");
    }
  }

  /// Writes under the key that is in use, so that a later `SET` of that key still overrides it.
  private static void setBackend(Configuration configuration, String name) {
    String key = StateBackendOptions.STATE_BACKEND.key();
    configuration.setString(configuration.containsKey(key) ? key : "state.backend", name);
  }

  /// Maps the removed `heap.size` and `heap.mb` to the total process size. That is their meaning on
  /// YARN, the only deployment target on which Stateward starts Flink processes.
  private static void translateHeapSize(Configuration configuration, String process, String heap) {
    if (Stream.of("process", "flink", heap)
        .anyMatch(part -> configuration.containsKey(process + ".memory." + part + ".size"))) {
      return;
    }
    findValue(configuration, process + ".heap.size")
        .or(() -> findValue(configuration, process + ".heap.mb").map(size -> size + "m"))
        .ifPresent(size -> configuration.setString(process + ".memory.process.size", size));
  }

  private static Optional<String> findValue(Configuration configuration, String key) {
    return configuration.getOptional(ConfigOptions.key(key).stringType().noDefaultValue());
  }

  private static void setIfAbsent(Configuration configuration, String key, String value) {
    if (!configuration.containsKey(key)) {
      configuration.setString(key, value);
    }
  }
}
