package io.stateward.flink.backend;

import java.math.BigInteger;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.View;
import org.apache.flink.state.rocksdb.RocksDBNativeMetricOptions;
import org.apache.flink.state.rocksdb.RocksDBProperty;
import org.jspecify.annotations.Nullable;
import org.rocksdb.DBOptions;
import org.rocksdb.Statistics;
import org.rocksdb.TickerType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The metrics that `state.backend.rocksdb.metrics.*` enables for one keyed backend, with the
/// groups, names and value types that Flink's RocksDB backend gives them.
///
/// Flink's own monitor is bound to a column family's handle, which a migration replaces here.
final class NativeMetrics implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NativeMetrics.class);

  private final RocksDBNativeMetricOptions options;

  /// Null if no ticker is enabled, so that RocksDB collects no statistics, and after [#close].
  private @Nullable Statistics statistics;

  NativeMetrics(RocksDBNativeMetricOptions options) {
    this.options = options;
    this.statistics = options.isStatisticsEnabled() ? new Statistics() : null;
  }

  synchronized void configureDatabase(DBOptions databaseOptions) {
    if (statistics != null) {
      databaseOptions.setStatistics(statistics);
    }
  }

  /// Registers the counters of the whole database.
  void registerTickers(MetricGroup operatorGroup) {
    for (TickerType ticker : options.getMonitorTickerTypes()) {
      operatorGroup.gauge(
          "rocksdb." + ticker.name().toLowerCase(Locale.ROOT),
          new SampledGauge<>(() -> readTicker(ticker), Long::valueOf));
    }
  }

  /// Registers the properties of the column family of `state`.
  void registerProperties(MetricGroup operatorGroup, RegisteredState state) {
    if (options.getProperties().isEmpty()) {
      return;
    }
    MetricGroup group =
        options.isColumnFamilyAsVariable()
            ? operatorGroup.addGroup("column_family", state.name)
            : operatorGroup.addGroup(state.name);
    for (RocksDBProperty property : options.getProperties()) {
      String name = property.getRocksDBProperty();
      group.gauge(
          name,
          new SampledGauge<>(
              () -> state.table.findRocksDbProperty(name),
              unsigned -> new BigInteger(Long.toUnsignedString(unsigned))));
    }
  }

  private synchronized OptionalLong readTicker(TickerType ticker) {
    return statistics == null
        ? OptionalLong.empty()
        : OptionalLong.of(statistics.getTickerCount(ticker));
  }

  @Override
  public synchronized void close() {
    if (statistics != null) {
      statistics.close();
      statistics = null;
    }
  }

  /// A gauge that Flink samples every 5 s, so that the number of native calls does not depend on
  /// the reporters. It retains its last value while `source` is empty, which means closed.
  private static final class SampledGauge<T> implements Gauge<T>, View {
    private final Supplier<OptionalLong> source;
    private final LongFunction<T> converter;
    private volatile long sample;
    private boolean failed;

    SampledGauge(Supplier<OptionalLong> source, LongFunction<T> converter) {
      this.source = source;
      this.converter = converter;
    }

    @Override
    public void update() {
      if (failed) {
        return;
      }
      try {
        source.get().ifPresent(value -> sample = value);
      } catch (RuntimeException e) {
        // An exception would cancel the task that updates every view of the TaskManager.
        failed = true;
        LOG.warn("Could not read a RocksDB metric, which is no longer updated", e);
      }
    }

    @Override
    public T getValue() {
      return converter.apply(sample);
    }
  }
}
