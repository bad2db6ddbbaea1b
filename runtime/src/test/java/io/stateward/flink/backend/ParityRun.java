package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stateward.flink.backend.KeyedBackendHarness.Format;
import io.stateward.flink.backend.ParityInput.Event;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/// Runs [ParityJobs] over [ParityInput] on a cluster of its own, and collects the output.
final class ParityRun implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(3);
  private static final int SLOT_COUNT = 3;
  private static final Map<UUID, Map<String, Map<String, Integer>>> OUTPUTS =
      new ConcurrentHashMap<>();

  private final UUID runId = UUID.randomUUID();
  private final ParityInput.Gate gate = new ParityInput.Gate();
  private final ParityJobs jobs;
  private final long seed;
  private final Path directory;
  private final Configuration config;
  private final MiniCluster cluster;
  private JobID jobId;
  private CompletableFuture<JobResult> jobResult;

  /// @param options for both the cluster and the job
  ParityRun(ParityJobs jobs, long seed, Map<String, String> options, Path directory)
      throws Exception {
    this.jobs = jobs;
    this.seed = seed;
    this.directory = directory;
    config =
        Configuration.fromMap(
            Map.of(
                "execution.checkpointing.dir", directory.toUri().toString(),
                "execution.checkpointing.externalized-checkpoint-retention",
                    "RETAIN_ON_CANCELLATION",
                "execution.checkpointing.data-inline-threshold", "1kb",
                "execution.checkpointing.interval", "365 d",
                "restart-strategy.type", "none",
                "pipeline.max-parallelism", "16",
                "taskmanager.memory.segment-size", "4kb",
                "rest.bind-address", "localhost",
                "rest.bind-port", "0"));
    options.forEach(config::setString);
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumSlotsPerTaskManager(SLOT_COUNT)
                .setRpcServiceSharing(RpcServiceSharing.SHARED)
                .setCommonBindAddress("localhost")
                .build());
    cluster.start();
    OUTPUTS.put(runId, new ConcurrentHashMap<>());
  }

  /// Blocks until all tasks are running.
  @SuppressWarnings("deprecation") // ParityInput is a SourceFunction.
  void startJob(int parallelism, SavepointRestoreSettings restore) throws Exception {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.setParallelism(parallelism);
    DataStream<Event> events = env.addSource(new ParityInput(gate, seed));
    jobs.buildBranches(events).forEach(this::collectOutput);
    JobGraph graph = env.getStreamGraph().getJobGraph();
    graph.setSavepointRestoreSettings(restore);
    jobId = graph.getJobID();
    cluster.submitJob(graph).get();
    jobResult = cluster.requestJobResult(jobId);
    waitUntil(() -> {
      var vertices = cluster.getExecutionGraph(jobId).get().getAllExecutionVertices();
      return vertices.iterator().hasNext()
          && StreamSupport.stream(vertices.spliterator(), false)
              .allMatch(vertex -> vertex.getExecutionState() == ExecutionState.RUNNING);
    });
  }

  String getBackendName() throws Exception {
    return cluster.getExecutionGraph(jobId).get().getStateBackendName().orElseThrow();
  }

  /// Takes a snapshot after exactly `eventCount` events, and returns its path.
  String takeSnapshot(int eventCount, Format format) throws Exception {
    gate.releaseUpTo(eventCount);
    waitUntil(gate::isDrained);
    String target = directory.toUri().toString();
    CompletableFuture<String> path =
        switch (format) {
          case CHECKPOINT -> cluster.triggerCheckpoint(jobId);
          case NATIVE -> cluster.triggerSavepoint(jobId, target, false, SavepointFormatType.NATIVE);
          case CANONICAL ->
              cluster.triggerSavepoint(jobId, target, false, SavepointFormatType.CANONICAL);
        };
    return path.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
  }

  void cancelJob() throws Exception {
    cluster.cancelJob(jobId).get();
    jobResult.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
  }

  /// Releases the remaining events. Returns, for each branch, the count of each output row after
  /// retractions.
  Map<String, Map<String, Integer>> finishJob() throws Exception {
    gate.releaseUpTo(ParityInput.EVENT_COUNT);
    jobResult
        .get(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .toJobExecutionResult(getClass().getClassLoader());
    assertThat(gate.isDrained()).as("each event was emitted once").isTrue();
    return new TreeMap<>(OUTPUTS.get(runId));
  }

  private void waitUntil(Callable<Boolean> condition) {
    await()
        .atMost(TIMEOUT)
        .pollInterval(Duration.ofMillis(20))
        .failFast(() -> {
          if (jobResult.isDone()) {
            throw new IllegalStateException(
                "The job has ended", jobResult.join().getSerializedThrowable().orElse(null));
          }
          return false;
        })
        .until(condition);
  }

  private <T> void collectOutput(String branchName, DataStream<T> output) {
    UUID id = runId;
    OUTPUTS.get(id).putIfAbsent(branchName, new ConcurrentSkipListMap<>());
    output.map(record -> recordOutput(OUTPUTS.get(id).get(branchName), record), Types.BOOLEAN);
  }

  private static boolean recordOutput(Map<String, Integer> rowCounts, Object record) {
    int delta = 1;
    Object inserted = record;
    if (record instanceof Row row) {
      delta = row.getKind() == RowKind.DELETE || row.getKind() == RowKind.UPDATE_BEFORE ? -1 : 1;
      Row copy = Row.copy(row);
      copy.setKind(RowKind.INSERT);
      inserted = copy;
    }
    rowCounts.merge(inserted.toString(), delta, (a, b) -> a + b == 0 ? null : a + b);
    return true;
  }

  @Override
  public void close() throws Exception {
    try (gate) {
      cluster.close();
    } finally {
      OUTPUTS.remove(runId);
    }
  }
}
