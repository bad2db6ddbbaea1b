package io.stateward.flink.backend;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.state.rocksdb.RocksDBConfigurableOptions;
import org.apache.flink.state.rocksdb.RocksDBNativeMetricOptions;
import org.apache.flink.state.rocksdb.RocksDBOptions;

/// Finds the options of Flink's RocksDB backend that have no effect on this one. The backend logs
/// them, and the restore check reports them.
public final class IgnoredOptions {
  private static final String PREFIX = "state.backend.rocksdb.";

  /// The name of `localdir` that Flink 1.20 still accepts.
  private static final String DEPRECATED_DIRECTORY_KEY = PREFIX + "checkpointdir";

  private static final Set<String> SUPPORTED_KEYS =
      Stream.concat(
              Stream.<ConfigOption<?>>of(
                  RocksDBOptions.LOCAL_DIRECTORIES,
                  RocksDBOptions.TIMER_SERVICE_FACTORY,
                  RocksDBOptions.CHECKPOINT_TRANSFER_THREAD_NUM,
                  RocksDBOptions.USE_MANAGED_MEMORY,
                  RocksDBOptions.FIX_PER_SLOT_MEMORY_SIZE,
                  RocksDBOptions.FIX_PER_TM_MEMORY_SIZE,
                  RocksDBConfigurableOptions.COMPRESSION_PER_LEVEL,
                  RocksDBConfigurableOptions.LOG_DIR,
                  RocksDBConfigurableOptions.LOG_FILE_NUM,
                  RocksDBConfigurableOptions.LOG_LEVEL,
                  RocksDBConfigurableOptions.LOG_MAX_FILE_SIZE,
                  FlinkAdapter.PERIODIC_COMPACTION_TIME),
              Stream.of(RocksDBNativeMetricOptions.class.getFields())
                  .filter(field -> field.getType() == ConfigOption.class)
                  .map(IgnoredOptions::readOption))
          .map(ConfigOption::key)
          .collect(toUnmodifiableSet());

  private IgnoredOptions() {}

  /// Returns the sorted keys in `config` that start with `state.backend.rocksdb.` and are not read.
  public static List<String> findKeys(ReadableConfig config) {
    return config.toMap().keySet().stream()
        .filter(key -> key.startsWith(PREFIX))
        .filter(key -> !SUPPORTED_KEYS.contains(key) && !key.equals(DEPRECATED_DIRECTORY_KEY))
        .sorted()
        .toList();
  }

  private static ConfigOption<?> readOption(Field constant) {
    try {
      return (ConfigOption<?>) constant.get(null);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot read " + constant, e);
    }
  }
}
