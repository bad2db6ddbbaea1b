package io.stateward.flink.backend;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.stateward.reads.ReadCounts;
import io.stateward.reads.ReadProfile;
import io.stateward.state.cache.CacheStatistics;
import io.stateward.state.store.KeyedStore;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/// Registers a keyed backend's metrics as gauges of its operator: Stateward's own in the group
/// `stateward`, and the enabled [NativeMetrics].
final class StateMetrics {
  private static final String GROUP_NAME = "stateward";

  private final MetricGroup operatorGroup;
  private final NativeMetrics nativeMetrics;
  private final Set<String> registeredNames = new HashSet<>();
  private final Set<String> columnFamilyNames = new HashSet<>();

  StateMetrics(MetricGroup operatorGroup, NativeMetrics nativeMetrics) {
    this.operatorGroup = operatorGroup;
    this.nativeMetrics = nativeMetrics;
  }

  /// Registers the metrics of the cache, the database and each restored state's column family.
  void registerStore(RestoreOperation.Result<?> restored) {
    registerCacheGauges(restored.store());
    nativeMetrics.registerTickers(operatorGroup);
    restored.registry().getStates().forEach(this::registerColumnFamily);
  }

  private void registerCacheGauges(KeyedStore store) {
    MetricGroup group = operatorGroup.addGroup(GROUP_NAME).addGroup("cache");
    Map.<String, ToLongFunction<CacheStatistics>>of(
            "hits", CacheStatistics::hitCount,
            "misses", CacheStatistics::missCount,
            "evictions", CacheStatistics::evictionCount,
            "usedBytes", CacheStatistics::usedBytes,
            "capacityBytes", CacheStatistics::capacityBytes,
            "flushTimeMs", statistics -> NANOSECONDS.toMillis(statistics.flushNanos()),
            "stallTimeMs", statistics -> NANOSECONDS.toMillis(statistics.stallNanos()))
        .forEach((name, getter) ->
            group.gauge(name, (Gauge<Long>) () -> getter.applyAsLong(store.getCacheStatistics())));
  }

  private void registerColumnFamily(RegisteredState state) {
    if (columnFamilyNames.add(state.name)) {
      nativeMetrics.registerProperties(operatorGroup, state);
    }
  }

  /// Registers the metrics of a state that the job uses.
  void registerGauges(RegisteredState state, @Nullable ReadProfile profile) {
    registerColumnFamily(state);
    if (registeredNames.add(state.name)) {
      MetricGroup group = operatorGroup.addGroup(GROUP_NAME).addGroup("state", state.name);
      group.gauge("expiredOnRead", (Gauge<Long>) () -> state.expiry.getExpiredOnReadCount());
      group.gauge("reclaimed", (Gauge<Long>) () -> state.table.getReclaimedRowCount());
      group.gauge("bytesOnDisk", (Gauge<Long>) () -> state.table.getBytesOnDisk());
      if (profile != null) {
        registerReadGauges(group, profile.getCounts());
      }
    }
  }

  private static void registerReadGauges(MetricGroup group, ReadCounts counts) {
    Map.of(
            "liveReads", counts.getLiveAges(),
            "expiredReads", counts.getExpiredAges(),
            "reclaimedReads", counts.getReclaimedAges())
        .forEach(
            (name, ages) -> group.gauge(name, (Gauge<Long>) () -> Math.round(ages.getTotal())));
    Map.of(
            "readAgeP50",
            0.5,
            "readAgeP90",
            0.9,
            "readAgeP99",
            0.99,
            "readAgeP999",
            0.999,
            "readAgeMax",
            1.0)
        .forEach((name, fraction) ->
            group.gauge(name, (Gauge<Long>) () -> counts.sumAges().getQuantile(fraction)));
  }
}
