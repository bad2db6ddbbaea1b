package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.backend.KeyedBackendHarness.Format;
import io.stateward.state.cache.CacheStatistics;
import io.stateward.state.store.KeyedStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.View;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.state.rocksdb.RocksDBNativeMetricOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackendMetricsTest {
  private static final String PREFIX = "state.backend.rocksdb.metrics.";
  private static final StateTtlConfig TTL = StateTtlConfig.newBuilder(Duration.ofHours(1)).build();
  private static final int KEY_COUNT = 100;

  private KeyedBackendHarness subtasks;
  private RecordingMetricGroup metrics;

  @BeforeEach
  void createHarness(@TempDir Path directory) {
    subtasks = new KeyedBackendHarness(directory, new AtomicLong());
  }

  @AfterEach
  void closeHarness() throws Exception {
    subtasks.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void registersTheMetricsOfFlinksBackend(boolean namesAsVariables) throws Exception {
    Map<String, String> settings = new HashMap<>();
    for (var field : RocksDBNativeMetricOptions.class.getFields()) {
      if (field.get(null) instanceof ConfigOption<?> option) {
        settings.put(option.key(), "true");
      }
    }
    settings.put(PREFIX + "column-family-as-variable", Boolean.toString(namesAsVariables));
    for (String tracking : List.of("state.latency-track.", "state.size-track.")) {
      settings.put(tracking + "keyed-state-enabled", "true");
      settings.put(tracking + "sample-interval", "2");
      settings.put(tracking + "state-name-as-variable", Boolean.toString(namesAsVariables));
    }
    Configuration config = Configuration.fromMap(settings);

    List<Map<String, String>> expected =
        describeMetricsAcrossRestore(
            new EmbeddedRocksDBStateBackend(true).configure(config, getClass().getClassLoader()));

    assertThat(expected.getFirst().keySet())
        .contains("rocksdb.block_cache_hit")
        .anyMatch(path -> path.endsWith("MAP/rocksdb.num-files-at-level6"))
        .anyMatch(path -> path.endsWith("MAP/mapStatePutLatency"));
    assertThat(describeMetricsAcrossRestore(new StatewardBackend(config))).isEqualTo(expected);
    assertThat(IgnoredOptions.findKeys(config)).isEmpty();
  }

  @Test
  void registersNoMetricOfFlinksBackendByDefault() throws Exception {
    startBackend(Map.of(), List.of());
    writeValues(TTL);

    assertThat(metrics.metricsByPath.keySet())
        .isNotEmpty()
        .allMatch(path -> path.startsWith("stateward/"));
  }

  @Test
  void nativeMetricsFollowAMigrationAndKeepTheirValuesAfterClose() throws Exception {
    String keys = "values/rocksdb.estimate-num-keys";
    String compactedBytes = "rocksdb.compact_read_bytes";
    Map<String, String> settings =
        Map.of(PREFIX + "estimate-num-keys", "true", PREFIX + "compaction-read-bytes", "true");
    startBackend(settings, List.of());
    writeValues(StateTtlConfig.DISABLED);
    startBackend(settings, subtasks.takeSnapshot(Format.CHECKPOINT));
    assertThat(metrics.readGauge(keys)).isEqualTo(KEY_COUNT);

    // Enabling the TTL replaces the column family.
    KeyedStateKind.VALUE.addValue(getValueState("new key", TTL), "value");
    ((KeyedBackend<String>) subtasks.selectKey("")).getStore().compact();
    assertThat(metrics.readGauge(keys)).isEqualTo(KEY_COUNT + 1);
    long compactedBeforeClose = metrics.readGauge(compactedBytes);
    assertThat(compactedBeforeClose).isPositive();

    subtasks.stop();
    assertThat(metrics.readGauge(keys)).isEqualTo(KEY_COUNT + 1);
    assertThat(metrics.readGauge(compactedBytes)).isEqualTo(compactedBeforeClose);
  }

  @Test
  void cacheMetricsCountHitsMissesAndEvictions() throws Exception {
    startBackend(Map.of("state.backend.rocksdb.memory.fixed-per-slot", "8mb"), List.of());
    writeValues(TTL);
    long hitsBefore = readCacheGauge("hits");
    readValues();
    assertThat(readCacheGauge("hits") - hitsBefore).isEqualTo(KEY_COUNT);
    assertThat(readCacheGauge("misses")).isZero();
    assertThat(readCacheGauge("evictions")).isZero();

    // These values are three times the size of the memory.
    String largeValue = "x".repeat(1 << 10);
    for (int i = 0; i < 24 << 10; i++) {
      KeyedStateKind.VALUE.addValue(getValueState("large-" + i, TTL), largeValue);
    }
    subtasks.takeSnapshot(Format.CHECKPOINT);
    readValues();
    assertThat(readCacheGauge("misses")).isBetween(1L, (long) KEY_COUNT);
    assertThat(readCacheGauge("hits") + readCacheGauge("misses") - hitsBefore)
        .isEqualTo(2 * KEY_COUNT);
    assertThat(readCacheGauge("evictions")).isBetween(16L << 10, (24L << 10) + 2 * KEY_COUNT);
    assertThat(readCacheGauge("capacityBytes")).isBetween(1L << 20, 8L << 20);
    assertThat(readCacheGauge("usedBytes")).isBetween(1L << 20, readCacheGauge("capacityBytes"));

    KeyedStore store = ((KeyedBackend<String>) subtasks.selectKey("")).getStore();
    subtasks.stop();
    CacheStatistics statistics = store.getCacheStatistics();
    assertThat(statistics.flushNanos()).isPositive();
    assertThat(readCacheGauge("flushTimeMs")).isEqualTo(statistics.flushNanos() / 1_000_000);
    assertThat(readCacheGauge("stallTimeMs")).isEqualTo(statistics.stallNanos() / 1_000_000);
  }

  private long readCacheGauge(String name) {
    return metrics.readGauge("stateward/cache/" + name);
  }

  private void readValues() throws Exception {
    for (int i = 0; i < KEY_COUNT; i++) {
      assertThat(KeyedStateKind.VALUE.readContents(getValueState("key-" + i, TTL)))
          .isEqualTo("value");
    }
  }

  /// Returns the metrics after using every kind of state, and those after a restore.
  private List<Map<String, String>> describeMetricsAcrossRestore(StateBackend backend)
      throws Exception {
    startBackend(backend, List.of());
    for (KeyedStateKind kind : KeyedStateKind.values()) {
      for (StateTtlConfig ttl : List.of(StateTtlConfig.DISABLED, TTL)) {
        String name = (ttl.isEnabled() ? "expiring-" : "") + kind;
        State state = subtasks.getState("key", "namespace", kind.createDescriptor(name, ttl));
        kind.addValue(state, "value");
        assertThat(kind.readContents(state)).isEqualTo("value");
      }
    }
    Map<String, String> beforeRestore = describeMetrics();
    startBackend(backend, subtasks.takeSnapshot(Format.CHECKPOINT));
    return List.of(beforeRestore, describeMetrics());
  }

  /// Describes each metric that is not Stateward's own, by what does not depend on timing.
  private Map<String, String> describeMetrics() {
    Map<String, String> descriptions = new TreeMap<>();
    metrics.metricsByPath.forEach((path, metric) -> {
      if (metric instanceof Histogram histogram) {
        long size = path.endsWith("Latency") ? 0 : histogram.getStatistics().getMax();
        descriptions.put(path, histogram.getCount() + " samples, size " + size);
      } else if (!path.startsWith("stateward/")) {
        ((View) metric).update();
        descriptions.put(path, ((Gauge<?>) metric).getValue().getClass().getName());
      }
    });
    return descriptions;
  }

  private void writeValues(StateTtlConfig ttl) throws Exception {
    for (int i = 0; i < KEY_COUNT; i++) {
      KeyedStateKind.VALUE.addValue(getValueState("key-" + i, ttl), "value");
    }
  }

  private State getValueState(String key, StateTtlConfig ttl) throws Exception {
    return subtasks.getState(key, "", KeyedStateKind.VALUE.createDescriptor("values", ttl));
  }

  private void startBackend(Map<String, String> settings, List<KeyedStateHandle> handles)
      throws Exception {
    startBackend(new StatewardBackend(Configuration.fromMap(settings)), handles);
  }

  private void startBackend(StateBackend backend, List<KeyedStateHandle> handles) throws Exception {
    metrics = new RecordingMetricGroup();
    subtasks.metrics = metrics;
    subtasks.start(backend, 1, handles);
  }
}
