package io.stateward.benchmarks.backend;

import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.state.api.runtime.SavepointLoader;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// Runs one [CheckpointCostJob] on one backend in this JVM, and prints what its checkpoints cost.
final class CheckpointCostRun {
  static final String FILE_COUNT = "files";

  private static final int MANAGED_MEGABYTES = 512;

  /// The file count rises and falls between compactions, so its maximum in these is reported.
  private static final int RETAINED_CHECKPOINTS = 12;

  private static final long THROTTLED_SECONDS = 14;
  private static final CompletableFuture<Boolean> INPUT_ENDED = new CompletableFuture<>();

  private CheckpointCostRun() {}

  /// Arguments: the working directory, the backend, the job and [RunOptions].
  static void main(String[] args) throws Exception {
    CheckpointCostJob job = CheckpointCostJob.valueOf(args[2]);
    RunOptions options = RunOptions.parse(args);
    Configuration config = options.createConfiguration(args, MANAGED_MEGABYTES);
    config.setString("execution.checkpointing.interval", job.checkpointIntervalMillis + "ms");
    config.setString(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    config.set(CheckpointingOptions.MAX_RETAINED_CHECKPOINTS, RETAINED_CHECKPOINTS);
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    Throttle throttle =
        new Throttle(
            options.applyScale(job.preloadCount),
            options.applyScale(THROTTLED_SECONDS * job.recordsPerSecond),
            job.recordsPerSecond);
    job.buildPipeline(env.fromSequence(0, Long.MAX_VALUE / 2).filter(throttle), options)
        .flatMap(new Functions.Checksum())
        .sinkTo(new DiscardingSink<>());
    try (MiniCluster cluster = BenchmarkRun.startCluster(config)) {
      Duration cpuBefore = BenchmarkRun.getCpuTime();
      JobID id = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
      CompletableFuture.anyOf(INPUT_ENDED, cluster.requestJobResult(id)).get();
      // The barrier follows the last record, so the job has processed its input after this.
      cluster.triggerCheckpoint(id).get();
      BenchmarkRun.cancelJob(cluster, id);
      BenchmarkRun.printCosts(cluster, id, cpuBefore);
      var graph = cluster.getArchivedExecutionGraph(id).get();
      BenchmarkRun.printMetric(
          BenchmarkRun.CHECKSUM,
          Objects.requireNonNull(graph.getAccumulatorsSerialized().get(Functions.Checksum.NAME))
              .deserializeValue(CheckpointCostRun.class.getClassLoader())
              .get());
      long maxFileCount = 0;
      var history = Objects.requireNonNull(graph.getCheckpointStatsSnapshot()).getHistory();
      for (var checkpoint : history.getCheckpoints()) {
        if (checkpoint instanceof CompletedCheckpointStats completed && !completed.isDiscarded()) {
          maxFileCount = Math.max(maxFileCount, countSstFiles(completed.getExternalPath()));
        }
      }
      BenchmarkRun.printMetric(FILE_COUNT, maxFileCount);
    }
  }

  /// Counts the SST files of a checkpoint, including the small ones that are inlined in its
  /// metadata.
  private static long countSstFiles(String checkpoint) throws IOException {
    CheckpointMetadata metadata = SavepointLoader.loadSavepointMetadata(checkpoint);
    return metadata.getOperatorStates().stream()
        .flatMap(operator -> operator.getStates().stream())
        .flatMap(subtask -> subtask.getManagedKeyedState().stream())
        .mapToLong(handle ->
            handle instanceof IncrementalKeyedStateHandle incremental
                ? incremental.getSharedStateHandles().size()
                : 0)
        .sum();
  }

  /// Passes `preloadCount` records at full speed, then `throttledCount` at a fixed rate, then none.
  @SuppressWarnings("serial")
  private static final class Throttle implements FilterFunction<Long> {
    private final long preloadCount;
    private final long throttledCount;
    private final int recordsPerSecond;
    private long startNanos;

    Throttle(long preloadCount, long throttledCount, int recordsPerSecond) {
      this.preloadCount = preloadCount;
      this.throttledCount = throttledCount;
      this.recordsPerSecond = recordsPerSecond;
    }

    @Override
    public boolean filter(Long n) throws InterruptedException {
      long index = n - preloadCount;
      if (index == 0) {
        startNanos = System.nanoTime();
      } else if (index >= throttledCount) {
        INPUT_ENDED.complete(true);
        Thread.sleep(1);
      } else if (index > 0) {
        Thread.sleep(
            Duration.ofSeconds(index)
                .dividedBy(recordsPerSecond)
                .minusNanos(System.nanoTime() - startNanos));
      }
      return index < throttledCount;
    }
  }
}
