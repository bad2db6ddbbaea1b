package io.stateward.benchmarks.backend;

import io.stateward.flink.StatewardBackendFactory;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;

/// The backends that are compared.
enum BenchmarkedBackend {
  STATEWARD(Map.of("state.backend.type", StatewardBackendFactory.class.getName())),

  /// Stateward's backend from the jar of another build, which precedes this one on the class path.
  OTHER_BUILD(Map.of("state.backend.type", StatewardBackendFactory.class.getName())),

  /// Stateward's backend when it records no read profile.
  NO_ADVISOR(
      Map.of(
          "state.backend.type",
          StatewardBackendFactory.class.getName(),
          "state.backend.stateward.advisor.enabled",
          "false")),

  /// Flink's RocksDB backend with Bloom filters enabled and compression disabled.
  TUNED(createRocksDbSettings(false)),

  /// As `TUNED`, with partitioned filters. Without them, throughput drops sharply once state
  /// exceeds memory.
  PARTITIONED(createRocksDbSettings(true)),

  /// Flink's RocksDB backend with default settings.
  DEFAULTS(Map.of("state.backend.type", "rocksdb")),

  HEAP(Map.of("state.backend.type", "hashmap")),

  FORST(Map.of("state.backend.type", "forst"));

  @SuppressWarnings("ImmutableEnumChecker") // Map.of
  private final Map<String, String> settings;

  BenchmarkedBackend(Map<String, String> settings) {
    this.settings = settings;
  }

  private static Map<String, String> createRocksDbSettings(boolean partitioned) {
    return Map.of(
        "state.backend.type", "rocksdb",
        "state.backend.rocksdb.use-bloom-filter", "true",
        "state.backend.rocksdb.compression.per.level", "NO_COMPRESSION",
        "state.backend.rocksdb.memory.partitioned-index-filters", Boolean.toString(partitioned));
  }

  /// Returns the configuration for a job at parallelism 1. It has a second slot, which only a
  /// rescaled job uses, with another `managedMegabytes`.
  Configuration createConfiguration(Path directory, int managedMegabytes) {
    return createConfiguration(directory, 2, 2 * managedMegabytes);
  }

  /// Returns the backend's settings plus those common to all backends: `managedMegabytes` for all
  /// slots together, and incremental checkpoints every 5 s.
  Configuration createConfiguration(Path directory, int slotCount, int managedMegabytes) {
    Configuration config = Configuration.fromMap(settings);
    config.set(TaskManagerOptions.NUM_TASK_SLOTS, slotCount);
    Map.of(
            "taskmanager.memory.managed.size", managedMegabytes + "m",
            "state.backend.rocksdb.localdir", directory.resolve("local").toString(),
            "execution.checkpointing.interval", "5s",
            "execution.checkpointing.incremental", "true",
            "execution.checkpointing.dir", directory.resolve("checkpoints").toUri().toString(),
            "restart-strategy.type", "none",
            "parallelism.default", "1",
            "web.checkpoints.history", "1000",
            "rest.bind-address", "127.0.0.1",
            "jobmanager.bind-host", "127.0.0.1")
        .forEach(config::setString);
    return config;
  }
}
