package io.stateward.benchmarks.backend;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// Runs one workload on one backend in this JVM, and prints a line `name value` for each metric.
final class BenchmarkRun {
  static final String SECONDS = "seconds";
  static final String CPU_SECONDS = "cpu";
  static final String UPLOADED_MEGABYTES = "uploaded";

  /// The full size of the last checkpoint.
  static final String STATE_MEGABYTES = "state";

  static final String CHECKSUM = "checksum";
  static final String CHECKPOINTS = "checkpoints";
  static final String STALL = "stall";
  static final String MEMORY = "memory";

  /// The name prefix of the step durations, in seconds, that [Workload#SNAPSHOTS] reports instead
  /// of the job's run time.
  static final String STEP_PREFIX = "step:";

  /// The minimum of this many runs is reported, because disk latency varies a 0.1 s step by a
  /// factor of 2.
  private static final int SHORT_STEP_REPEATS = 5;

  /// The delay between savepoints, which lets the disk complete pending writes.
  private static final Duration DISK_PAUSE = Duration.ofMillis(700);

  private static final double MEGABYTE = 1 << 20;

  private final MiniCluster cluster;
  private final Configuration config;
  private final Workload workload;
  private final long keys;
  private final RunOptions options;

  private BenchmarkRun(
      MiniCluster cluster, Configuration config, Workload workload, RunOptions options) {
    this.cluster = cluster;
    this.config = config;
    this.workload = workload;
    this.keys = options.applyScale(workload.keys);
    this.options = options;
  }

  /// Arguments: the working directory, the backend, the workload and [RunOptions].
  static void main(String[] args) throws Exception {
    Path directory = Path.of(args[0]);
    BenchmarkedBackend backend = BenchmarkedBackend.valueOf(args[1]);
    Workload workload = Workload.valueOf(args[2]);
    RunOptions options = RunOptions.parse(args);
    int megabytes = Objects.requireNonNullElse(options.managedMegabytes, workload.managedMegabytes);
    int parallelism = workload.getParallelism();
    Configuration config =
        parallelism == 1
            ? backend.createConfiguration(directory, megabytes)
            : backend.createConfiguration(directory, parallelism, megabytes);
    try (MiniCluster cluster = startCluster(config)) {
      BenchmarkRun run = new BenchmarkRun(cluster, config, workload, options);
      if (workload == Workload.SNAPSHOTS) {
        run.timeSnapshots(directory);
      } else {
        JobGraph job =
            run.createJobGraph(
                parallelism, numbers -> numbers, options.applyScale(workload.records));
        printMetric(CHECKSUM, timeJob(cluster, job).getAccumulatorResult(Functions.Checksum.NAME));
      }
    }
    printPeakMemory();
  }

  static void printPeakMemory() throws IOException {
    String peak =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmHWM"))
            .findFirst()
            .orElseThrow();
    printMetric(MEMORY, Long.parseLong(peak.replaceAll("\\D", "")) / 1024);
  }

  static MiniCluster startCluster(Configuration config) throws Exception {
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .withRandomPorts()
                .setNumSlotsPerTaskManager(config.get(TaskManagerOptions.NUM_TASK_SLOTS))
                .build());
    cluster.start();
    return cluster;
  }

  static void cancelJob(MiniCluster cluster, JobID job) throws Exception {
    cluster.cancelJob(job).get();
    cluster.requestJobResult(job).get();
  }

  /// Returns the completed checkpoints of `job`, from the oldest.
  static List<AbstractCheckpointStats> listCheckpoints(MiniCluster cluster, JobID job)
      throws Exception {
    CheckpointStatsSnapshot stats =
        Objects.requireNonNull(
            cluster.getArchivedExecutionGraph(job).get().getCheckpointStatsSnapshot());
    return stats.getHistory().getCheckpoints().reversed().stream()
        .filter(checkpoint -> checkpoint.getStatus().isCompleted())
        .toList();
  }

  static void printMetric(String name, Object value) {
    System.out.println(name + " " + value);
  }

  static Duration getCpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  /// Runs `job` to its end, and prints its run time and costs.
  static JobExecutionResult timeJob(MiniCluster cluster, JobGraph job) throws Exception {
    Duration cpuBefore = getCpuTime();
    JobExecutionResult result = cluster.executeJobBlocking(job);
    printMetric(SECONDS, result.getNetRuntime() / 1000.0);
    printCosts(cluster, job.getJobID(), cpuBefore);
    return result;
  }

  /// Prints the process's CPU time since `cpuBefore`, and the checkpoint statistics of `job`.
  static void printCosts(MiniCluster cluster, JobID job, Duration cpuBefore) throws Exception {
    printMetric(CPU_SECONDS, getCpuTime().minus(cpuBefore).toMillis() / 1000.0);
    List<AbstractCheckpointStats> checkpoints = listCheckpoints(cluster, job);
    printMetric(
        UPLOADED_MEGABYTES,
        checkpoints.stream().mapToLong(AbstractCheckpointStats::getCheckpointedSize).sum()
            / MEGABYTE);
    printMetric(
        STATE_MEGABYTES,
        checkpoints.isEmpty() ? 0 : checkpoints.getLast().getStateSize() / MEGABYTE);
    printMetric(CHECKPOINTS, checkpoints.size());
    printMetric(
        STALL,
        checkpoints.stream()
            .flatMap(checkpoint -> checkpoint.getAllTaskStateStats().stream())
            .mapToLong(task -> task.getSummaryStats().getSyncCheckpointDurationStats().getMaximum())
            .max()
            .orElse(0));
  }

  private void timeSnapshots(Path directory) throws Exception {
    long count = keys;
    JobGraph populateJob =
        createJobGraph(
            1,
            numbers ->
                numbers.filter(n -> {
                  if (n >= count) {
                    PopulationSignal.LATCH.countDown();
                    LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
                  }
                  return n < count;
                }),
            Long.MAX_VALUE / 2);
    cluster.submitJob(populateJob).get();
    PopulationSignal.LATCH.await();
    cluster.triggerCheckpoint(populateJob.getJobID()).get();
    // Waits for pending compactions, of which a backend with faster writes has more.
    Thread.sleep(Duration.ofSeconds(5));
    // Otherwise the next periodic checkpoint would upload the compacted files during a savepoint.
    cluster.triggerCheckpoint(populateJob.getJobID()).get();
    String nativeSavepoint =
        timeSavepoints(populateJob.getJobID(), directory, SavepointFormatType.NATIVE);
    String canonical =
        timeSavepoints(populateJob.getJobID(), directory, SavepointFormatType.CANONICAL);
    cancelJob(cluster, populateJob.getJobID());
    printMetric(
        CHECKSUM,
        timeRestores("restore-NATIVE", nativeSavepoint, 1, SHORT_STEP_REPEATS)
            + timeRestores("rescale-NATIVE", nativeSavepoint, 2, SHORT_STEP_REPEATS)
            + timeRestores("restore-CANONICAL", canonical, 1, 1));
  }

  private String timeSavepoints(JobID job, Path directory, SavepointFormatType format)
      throws Exception {
    String savepoint = "";
    long minDuration = Long.MAX_VALUE;
    for (int i = 0; i < SHORT_STEP_REPEATS; i++) {
      Thread.sleep(DISK_PAUSE);
      long start = System.nanoTime();
      savepoint = cluster.triggerSavepoint(job, directory.toUri().toString(), false, format).get();
      minDuration = Math.min(minDuration, System.nanoTime() - start);
    }
    printMetric(STEP_PREFIX + "take-" + format, minDuration / 1e9);
    return savepoint;
  }

  /// Measures the initialization time of the slowest task. The restored job then receives keys that
  /// are already in its state, and must emit no record.
  private long timeRestores(String step, String savepoint, int parallelism, int repeats)
      throws Exception {
    long count = keys;
    long emitted = 0;
    long minDuration = Long.MAX_VALUE;
    for (int i = 0; i < repeats; i++) {
      JobGraph job =
          createJobGraph(
              parallelism, numbers -> numbers.filter(n -> n % 101 == 0 && n < count), 2 * keys);
      job.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint, true));
      emitted +=
          cluster.executeJobBlocking(job).<Long>getAccumulatorResult(Functions.Checksum.NAME);
      minDuration = Math.min(minDuration, getInitializationMillis(job.getJobID()));
    }
    printMetric(STEP_PREFIX + step, minDuration / 1000.0);
    return emitted;
  }

  private long getInitializationMillis(JobID job) throws Exception {
    long millis = 0;
    for (var task : cluster.getArchivedExecutionGraph(job).get().getAllExecutionVertices()) {
      millis =
          Math.max(
              millis,
              task.getStateTimestamp(ExecutionState.RUNNING)
                  - task.getStateTimestamp(ExecutionState.INITIALIZING));
    }
    return millis;
  }

  private JobGraph createJobGraph(
      int parallelism, UnaryOperator<DataStream<Long>> input, long records) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.setParallelism(parallelism);
    // A random uid prevents a restored job from restoring the source's position.
    DataStream<Long> numbers =
        env.fromSequence(0, records - 1).uid(UUID.randomUUID().toString()).setParallelism(1);
    workload
        .buildPipeline(input.apply(numbers), keys, options)
        .flatMap(new Functions.Checksum())
        .sinkTo(new DiscardingSink<>());
    return env.getStreamGraph().getJobGraph();
  }

  /// Signals that the source has emitted every key.
  private static final class PopulationSignal {
    static final CountDownLatch LATCH = new CountDownLatch(1);
  }
}
