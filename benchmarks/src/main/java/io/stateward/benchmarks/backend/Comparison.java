package io.stateward.benchmarks.backend;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.DoubleStream;

/// The results of one job on Stateward and on its peers, which all have the same checksum.
record Comparison(Map<BenchmarkedBackend, List<BenchmarkResult>> results) {
  /// Runs `job` on each backend in turn, `runCount` times, so that a change in the machine's speed
  /// affects every backend equally.
  static Comparison measure(
      Enum<?> job,
      List<BenchmarkedBackend> peers,
      int runCount,
      Function<BenchmarkedBackend, BenchmarkResult> runner) {
    Map<BenchmarkedBackend, List<BenchmarkResult>> results = new LinkedHashMap<>();
    results.put(BenchmarkedBackend.STATEWARD, new ArrayList<>());
    peers.forEach(peer -> results.put(peer, new ArrayList<>()));
    for (int run = 0; run < runCount; run++) {
      results.forEach((backend, runs) -> runs.add(runner.apply(backend)));
    }
    if (results.values().stream()
            .flatMap(List::stream)
            .map(result -> Objects.requireNonNull(result.values().get(BenchmarkRun.CHECKSUM)))
            .distinct()
            .count()
        > 1) {
      throw new IllegalStateException("checksum mismatch for " + job + ": " + results);
    }
    return new Comparison(results);
  }

  /// Returns the backends, with Stateward first.
  Set<BenchmarkedBackend> getBackends() {
    return results.keySet();
  }

  Set<String> getMetricNames() {
    return getRuns(BenchmarkedBackend.STATEWARD).getFirst().values().keySet();
  }

  double computeMedian(BenchmarkedBackend backend, String metric) {
    double[] values = streamValues(backend, metric).sorted().toArray();
    return (values[values.length / 2] + values[(values.length - 1) / 2]) / 2;
  }

  double computeMinimum(BenchmarkedBackend backend, String metric) {
    return streamValues(backend, metric).min().orElseThrow();
  }

  /// Returns the median of `peer` divided by Stateward's.
  double computeRatio(BenchmarkedBackend peer, String metric) {
    return computeMedian(peer, metric) / computeMedian(BenchmarkedBackend.STATEWARD, metric);
  }

  private DoubleStream streamValues(BenchmarkedBackend backend, String metric) {
    return getRuns(backend).stream().mapToDouble(result -> result.getMetric(metric));
  }

  private List<BenchmarkResult> getRuns(BenchmarkedBackend backend) {
    return Objects.requireNonNull(results.get(backend));
  }

  static double computeGeometricMean(DoubleStream ratios) {
    return Math.exp(ratios.map(Math::log).average().orElseThrow());
  }
}
