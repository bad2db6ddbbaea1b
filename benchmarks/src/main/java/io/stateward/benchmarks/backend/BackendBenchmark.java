package io.stateward.benchmarks.backend;

import static io.stateward.benchmarks.backend.BenchmarkedBackend.STATEWARD;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// Prints a Markdown table that compares Stateward with other backends. Each value is the median of
/// interleaved runs.
@Command(
    name = "benchmarks/backend",
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    subcommands = {NexmarkBenchmark.class, CheckpointCostBenchmark.class, DiskBenchmark.class})
final class BackendBenchmark implements Runnable {
  /// The workloads that are summarized by the geometric mean of their speedups.
  private static final Set<Workload> MIXED_WORKLOADS =
      EnumSet.range(Workload.LIST, Workload.SQL_JOIN);

  /// The workloads that are long enough for `MIN_CHECKPOINTS` checkpoints on every backend.
  private static final Set<Workload> LONG_WORKLOADS =
      EnumSet.range(Workload.DEDUP, Workload.SQL_JOIN);

  private static final int MIN_CHECKPOINTS = 3;
  private static final int MAX_ATTEMPTS = 3;

  @Parameters(description = "${COMPLETION-CANDIDATES}")
  private List<Workload> workloads = new ArrayList<>();

  @Option(names = "--all", description = "Run every workload.")
  private boolean all;

  @Mixin private final ComparisonOptions options = new ComparisonOptions();

  static void main(String[] args) {
    System.exit(
        new CommandLine(new BackendBenchmark())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(args));
  }

  @Override
  public void run() {
    System.out.println(
        "| Workload | Peer | Ours | Theirs | Ratio | Time, s | CPU, s | Uploaded, MB | State, MB"
            + " | Fewest checkpoints | Longest stall, ms | Peak memory, MB |");
    System.out.println("| --- ".repeat(12) + "|");
    List<Workload> selectedWorkloads =
        all
            ? List.of(Workload.values())
            : workloads.isEmpty() ? List.of(Workload.DEDUP) : workloads;
    DoubleStream.Builder mixedRatios = DoubleStream.builder();
    for (Workload workload : selectedWorkloads) {
      List<BenchmarkedBackend> peers = options.listPeers(workload.getDefaultPeer());
      Comparison comparison =
          Comparison.measure(
              workload, peers, options.runCount, backend -> measureWorkload(backend, workload));
      peers.forEach(peer -> printRows(workload, comparison, peer));
      if (MIXED_WORKLOADS.contains(workload)) {
        mixedRatios.add(comparison.computeRatio(peers.getFirst(), BenchmarkRun.SECONDS));
      }
    }
    if (selectedWorkloads.containsAll(MIXED_WORKLOADS)) {
      System.out.printf(
          "| Geometric mean, %s to %s | | | | %.2fx |%n",
          Workload.LIST, Workload.SQL_JOIN, Comparison.computeGeometricMean(mixedRatios.build()));
    }
  }

  /// Retries a run with fewer than `MIN_CHECKPOINTS` checkpoints. Flink delays the first checkpoint
  /// randomly, so a short run may complete too few.
  private BenchmarkResult measureWorkload(BenchmarkedBackend backend, Workload workload) {
    BenchmarkResult result;
    int attempts = 0;
    do {
      result =
          options.measureRun(BenchmarkRun.class, backend, options.runOptions.toArguments(workload));
    } while (options.runOptions.scale >= 1
        && LONG_WORKLOADS.contains(workload)
        && result.getMetric(BenchmarkRun.CHECKPOINTS) < MIN_CHECKPOINTS
        && ++attempts < MAX_ATTEMPTS);
    return result;
  }

  private void printRows(Workload workload, Comparison comparison, BenchmarkedBackend peer) {
    Function<String, String> formatMedians =
        name ->
            "%.0f / %.0f"
                .formatted(
                    comparison.computeMedian(STATEWARD, name),
                    comparison.computeMedian(peer, name));
    for (String name : comparison.getMetricNames()) {
      if (name.equals(BenchmarkRun.SECONDS)) {
        double thousands = options.runOptions.applyScale(workload.records) / 1000.0;
        double statewardSeconds = comparison.computeMedian(STATEWARD, name);
        double peerSeconds = comparison.computeMedian(peer, name);
        System.out.printf(
            "| %s | %s | %,.0fk/s | %,.0fk/s | %.2fx | %.1f / %.1f | %s | %s | %s | %.0f / %.0f"
                + " | %s | %s |%n",
            workload,
            peer,
            thousands / statewardSeconds,
            thousands / peerSeconds,
            comparison.computeRatio(peer, name),
            statewardSeconds,
            peerSeconds,
            formatMedians.apply(BenchmarkRun.CPU_SECONDS),
            formatMedians.apply(BenchmarkRun.UPLOADED_MEGABYTES),
            formatMedians.apply(BenchmarkRun.STATE_MEGABYTES),
            comparison.computeMinimum(STATEWARD, BenchmarkRun.CHECKPOINTS),
            comparison.computeMinimum(peer, BenchmarkRun.CHECKPOINTS),
            formatMedians.apply(BenchmarkRun.STALL),
            formatMedians.apply(BenchmarkRun.MEMORY));
      } else if (name.startsWith(BenchmarkRun.STEP_PREFIX)) {
        System.out.printf(
            "| %s | %s | %.3f s | %.3f s | %.2fx |%n",
            name.substring(BenchmarkRun.STEP_PREFIX.length()),
            peer,
            comparison.computeMedian(STATEWARD, name),
            comparison.computeMedian(peer, name),
            comparison.computeRatio(peer, name));
      }
    }
  }
}
