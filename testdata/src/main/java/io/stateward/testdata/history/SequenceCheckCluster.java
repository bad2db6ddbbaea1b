package io.stateward.testdata.history;

import java.io.OutputStream;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// A Flink `MiniCluster` that runs [SequenceCheckJob] on RocksDB with incremental checkpoints.
public final class SequenceCheckCluster implements AutoCloseable {
  private static final Map<String, String> CLUSTER_SETTINGS =
      Map.of(
          "rest.bind-port", "0",
          "rest.bind-address", "127.0.0.1",
          "rest.address", "127.0.0.1",
          "web.refresh-interval", "1",
          "taskmanager.memory.managed.size", "512m");
  private static final Map<String, String> JOB_SETTINGS =
      Map.of(
          "state.backend.type", "rocksdb",
          "execution.checkpointing.incremental", "true",
          "execution.checkpointing.data-inline-threshold", "0",
          "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
          "execution.checkpointing.tolerable-failed-checkpoints", "100",
          "execution.buffer-timeout.interval", "5 ms",
          "restart-strategy.type", "fixed-delay",
          "restart-strategy.fixed-delay.attempts", "2",
          "restart-strategy.fixed-delay.delay", "0 s");

  private final MiniCluster flink;

  /// Starts a cluster in which each job retains `retainedCheckpointCount` checkpoints.
  public SequenceCheckCluster(int retainedCheckpointCount) throws Exception {
    var configuration = Configuration.fromMap(CLUSTER_SETTINGS);
    configuration.set(CheckpointingOptions.MAX_RETAINED_CHECKPOINTS, retainedCheckpointCount);
    flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumSlotsPerTaskManager(8)
                .build());
    flink.start();
  }

  /// Runs a job that checkpoints into `args[0]` every second, until standard input is closed.
  public static void main(String[] args) throws Exception {
    try (var cluster = new SequenceCheckCluster(1)) {
      cluster.startJob(
          2,
          Map.of(
              "execution.checkpointing.dir", args[0], "execution.checkpointing.interval", "1 s"));
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  /// Returns the REST endpoint as `HOST:PORT`.
  public String getAddress() {
    return "127.0.0.1:" + flink.getRestAddress().join().getPort();
  }

  /// Starts a job and waits until it has verified the state of every key. Periodic checkpoints are
  /// disabled unless `settings` enables them.
  public Job startJob(int parallelism, Map<String, String> settings) throws Exception {
    var configuration = Configuration.fromMap(JOB_SETTINGS);
    settings.forEach(configuration::setString);
    var environment = new StreamExecutionEnvironment(configuration).setParallelism(parallelism);
    var numbers =
        new DataGeneratorSource<>(
            number -> number, Long.MAX_VALUE, RateLimiterStrategy.perSecond(1000), Types.LONG);
    environment
        .fromSource(numbers, WatermarkStrategy.noWatermarks(), "Numbers")
        .uid("numbers")
        .setParallelism(1)
        .keyBy(number -> number % SequenceCheckJob.KEY_COUNT, Types.LONG)
        .map(new SequenceCheckJob())
        .uid("ledger")
        .sinkTo(new DiscardingSink<>())
        .uid("sink");
    JobGraph graph = environment.getStreamGraph().getJobGraph();
    graph.setSavepointRestoreSettings(SavepointRestoreSettings.fromConfiguration(configuration));
    flink.submitJob(graph).get();
    var job = new Job(graph.getJobID());
    job.awaitVerification();
    return job;
  }

  /// Restores `snapshot` in `NO_CLAIM` mode, verifies every entry, and returns the entry count.
  public long restoreAndVerify(String snapshot) throws Exception {
    try (Job job = startJob(2, Map.of("execution.state-recovery.path", snapshot))) {
      return job.getVerifiedCounts().values().stream().mapToLong(Long::longValue).sum();
    }
  }

  @Override
  public void close() throws Exception {
    flink.close();
  }

  /// A running job. Closing it cancels it.
  public final class Job implements AutoCloseable {
    private final JobID id;

    private Job(JobID id) {
      this.id = id;
    }

    public String id() {
      return id.toHexString();
    }

    /// Takes a checkpoint and returns its URI.
    public String takeCheckpoint() throws Exception {
      return flink.triggerCheckpoint(id).get();
    }

    /// Takes a savepoint and returns its URI.
    public String takeSavepoint(String directory, SavepointFormatType format) throws Exception {
      return flink.triggerSavepoint(id, directory, false, format).get();
    }

    /// Triggers a checkpoint that fails in `snapshotState`, and waits until the job has recovered.
    public void failCheckpoint() throws Exception {
      SequenceCheckJob.VERIFIED_COUNTS.remove(id);
      SequenceCheckJob.JOBS_TO_FAIL.add(id);
      try {
        throw new IllegalStateException(
            "expected a failure, but checkpoint completed: " + takeCheckpoint());
      } catch (ExecutionException _) {
        awaitVerification();
      }
    }

    @Override
    public void close() throws Exception {
      flink.cancelJob(id).get();
      flink.requestJobResult(id).get();
    }

    private Map<Long, Long> getVerifiedCounts() {
      return SequenceCheckJob.VERIFIED_COUNTS.getOrDefault(id, Map.of());
    }

    private void awaitVerification() throws Exception {
      while (getVerifiedCounts().size() < SequenceCheckJob.KEY_COUNT || !areAllTasksRunning()) {
        if (flink.getJobStatus(id).get().isGloballyTerminalState()) {
          flink.requestJobResult(id).get().toJobExecutionResult(getClass().getClassLoader());
          throw new IllegalStateException("job " + id + " terminated before verifying every key");
        }
        Thread.sleep(10);
      }
    }

    private boolean areAllTasksRunning() throws Exception {
      for (var task : flink.getExecutionGraph(id).get().getAllExecutionVertices()) {
        if (task.getExecutionState() != ExecutionState.RUNNING) {
          return false;
        }
      }
      return true;
    }
  }
}
