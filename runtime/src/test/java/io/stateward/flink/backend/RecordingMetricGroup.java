package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.View;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/// Collects metrics by their path, such as `group/key=value/name`. A name collision fails the test.
final class RecordingMetricGroup extends UnregisteredMetricsGroup {
  final Map<String, Metric> metricsByPath;

  private final String prefix;

  RecordingMetricGroup() {
    this("", new TreeMap<>());
  }

  private RecordingMetricGroup(String prefix, Map<String, Metric> metricsByPath) {
    this.prefix = prefix;
    this.metricsByPath = metricsByPath;
  }

  /// Returns the current value of a numeric gauge, which is first sampled if it is a view.
  long readGauge(String path) {
    Gauge<?> gauge = (Gauge<?>) Objects.requireNonNull(metricsByPath.get(path), path);
    if (gauge instanceof View view) {
      view.update();
    }
    return ((Number) gauge.getValue()).longValue();
  }

  @Override
  public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
    return registerMetric(name, gauge);
  }

  @Override
  public <H extends Histogram> H histogram(String name, H histogram) {
    return registerMetric(name, histogram);
  }

  @Override
  public MetricGroup addGroup(String name) {
    return new RecordingMetricGroup(prefix + name + "/", metricsByPath);
  }

  @Override
  public MetricGroup addGroup(String key, String value) {
    return addGroup(key + "=" + value);
  }

  private <M extends Metric> M registerMetric(String name, M metric) {
    assertThat(metricsByPath.put(prefix + name, metric)).as(prefix + name).isNull();
    return metric;
  }
}
