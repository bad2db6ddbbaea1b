package io.stateward.flink.backend;

import java.io.File;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.state.rocksdb.RocksDBConfigurableOptions;
import org.apache.flink.state.rocksdb.RocksDBNativeMetricOptions;
import org.apache.flink.state.rocksdb.RocksDBOptions;
import org.rocksdb.CompressionType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The backend's configuration. It reuses the options of Flink's RocksDB backend where they exist,
/// and [IgnoredOptions] must list each of those that it reads.
///
/// @param localDirectories the parent directories of databases; empty for the TaskManager's working
///   directory
/// @param bytesPerSlot a fixed memory size that replaces Flink's managed memory, or 0
/// @param advisor whether states with a TTL record a read profile
/// @param advisorGeneration restored read profiles of another generation are discarded
record BackendOptions(
    boolean incremental,
    boolean cached,
    boolean heapTimers,
    List<File> localDirectories,
    int transferThreads,
    boolean managedMemory,
    long bytesPerSlot,
    List<CompressionType> compression,
    Duration periodicCompactionTime,
    RocksDBNativeMetricOptions nativeMetrics,
    RocksDbLog log,
    boolean advisor,
    int advisorGeneration,
    TtlOverrides ttls)
    implements Serializable {

  static final ConfigOption<Boolean> CACHE =
      ConfigOptions.key("state.backend.stateward.cache").booleanType().defaultValue(true);

  static final ConfigOption<Boolean> ADVISOR =
      ConfigOptions.key("state.backend.stateward.advisor.enabled").booleanType().defaultValue(true);

  /// A value and not a flag, so that it resets the profiles once and not at each failover.
  static final ConfigOption<String> ADVISOR_RESET =
      ConfigOptions.key("state.backend.stateward.advisor.reset").stringType().defaultValue("");

  private static final Logger LOG = LoggerFactory.getLogger(BackendOptions.class);

  static BackendOptions from(ReadableConfig config) {
    List<String> ignored = IgnoredOptions.findKeys(config);
    if (!ignored.isEmpty()) {
      LOG.warn("Stateward's backend tunes RocksDB itself, and ignores these options: {}", ignored);
    }
    return new BackendOptions(
        config.getOptional(CheckpointingOptions.INCREMENTAL_CHECKPOINTS).orElse(true),
        config.get(CACHE),
        config.get(RocksDBOptions.TIMER_SERVICE_FACTORY)
            == EmbeddedRocksDBStateBackend.PriorityQueueStateType.HEAP,
        config
            .getOptional(RocksDBOptions.LOCAL_DIRECTORIES)
            .map(BackendOptions::parseDirectories)
            .orElse(List.of()),
        config.get(RocksDBOptions.CHECKPOINT_TRANSFER_THREAD_NUM),
        config.get(RocksDBOptions.USE_MANAGED_MEMORY),
        config
            .getOptional(RocksDBOptions.FIX_PER_SLOT_MEMORY_SIZE)
            .map(MemorySize::getBytes)
            .orElse(0L),
        List.copyOf(
            config.getOptional(RocksDBConfigurableOptions.COMPRESSION_PER_LEVEL).orElse(List.of())),
        config.get(FlinkAdapter.PERIODIC_COMPACTION_TIME),
        RocksDBNativeMetricOptions.fromConfig(config),
        RocksDbLog.from(config),
        config.get(ADVISOR),
        config.get(ADVISOR_RESET).hashCode(),
        TtlOverrides.from(config));
  }

  /// Flink's backend parses and checks the list.
  private static List<File> parseDirectories(String list) {
    EmbeddedRocksDBStateBackend parser = new EmbeddedRocksDBStateBackend();
    try {
      parser.setDbStoragePaths(list.split(",|" + File.pathSeparator + "(?!/{2})", -1));
    } catch (IllegalArgumentException e) {
      throw new IllegalConfigurationException(
          RocksDBOptions.LOCAL_DIRECTORIES.key() + " is '" + list + "': " + e.getMessage(), e);
    }
    return Stream.of(parser.getDbStoragePaths()).map(File::new).toList();
  }
}
