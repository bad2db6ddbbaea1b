package io.stateward.benchmarks.backend;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/// Prints a Markdown table of [CheckpointCostRun]'s results.
@Command(
    name = "checkpoints",
    description = "Checkpoint size, uploaded bytes and file count, beside RocksDB's defaults.",
    mixinStandardHelpOptions = true,
    showDefaultValues = true)
final class CheckpointCostBenchmark implements Runnable {
  @Parameters(description = "${COMPLETION-CANDIDATES}")
  private List<CheckpointCostJob> jobs = List.of(CheckpointCostJob.values());

  @Mixin private final ComparisonOptions options = new ComparisonOptions();

  @Override
  public void run() {
    System.out.println(
        "| Job | Backend | Checkpoints | Last checkpoint, MB | Uploaded, MB | SST files | CPU, s |");
    System.out.println("| --- ".repeat(7) + "|");
    for (CheckpointCostJob job : jobs) {
      Comparison comparison =
          Comparison.measure(
              job,
              options.listPeers(BenchmarkedBackend.DEFAULTS),
              options.runCount,
              backend ->
                  options.measureRun(
                      CheckpointCostRun.class, backend, options.runOptions.toArguments(job)));
      for (BenchmarkedBackend backend : comparison.getBackends()) {
        System.out.printf(
            "| %s | %s | %.0f | %.1f | %.1f | %.0f | %.1f |%n",
            job,
            backend,
            comparison.computeMedian(backend, BenchmarkRun.CHECKPOINTS),
            comparison.computeMedian(backend, BenchmarkRun.STATE_MEGABYTES),
            comparison.computeMedian(backend, BenchmarkRun.UPLOADED_MEGABYTES),
            comparison.computeMedian(backend, CheckpointCostRun.FILE_COUNT),
            comparison.computeMedian(backend, BenchmarkRun.CPU_SECONDS));
      }
    }
  }
}
