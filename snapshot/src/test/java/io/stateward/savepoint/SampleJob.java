package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.storage.Location;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

/// A job on unmodified Flink: the source `feed`, followed by a [SampleOperator] with the uid
/// `orders`.
public final class SampleJob implements AutoCloseable {
  private static final BlockingQueue<Long> INPUT = new LinkedBlockingQueue<>();

  private final Path directory;
  private final MiniCluster cluster;
  private final JobID id;

  /// Starts the job, with its checkpoints and savepoints under `directory`.
  SampleJob(Path directory, int parallelism, Map<String, String> settings) throws Exception {
    this.directory = directory;
    Configuration configuration = Configuration.fromMap(settings);
    configuration.setString("execution.checkpointing.dir", directory.toUri().toString());
    configuration.setString("execution.checkpointing.interval", "1000 d");
    configuration.setString("execution.checkpointing.num-retained", "10");
    configuration.setString(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    INPUT.clear();
    var environment = createEnvironment(configuration, parallelism);
    DataStream<Long> input =
        environment
            .fromSource(
                new DataGeneratorSource<>(i -> i, Long.MAX_VALUE, Types.LONG),
                WatermarkStrategy.noWatermarks(),
                "feed")
            .uid("feed")
            .setParallelism(1)
            .flatMap(SampleJob::drainInput, Types.LONG)
            .setParallelism(1);
    JobGraph graph = buildJobGraph(input, "orders", Map.of());
    id = graph.getJobID();
    cluster = startCluster(configuration);
    cluster.submitJob(graph).get();
  }

  /// Restores a snapshot without state for `feed` on unmodified Flink, and returns the restored
  /// entries.
  public static Set<String> restore(
      Path snapshot, String backend, String uid, Map<String, String> names) throws Exception {
    Configuration configuration =
        Configuration.fromMap(
            Map.of(
                "state.backend.type",
                backend,
                "execution.state-recovery.path",
                snapshot.toString()));
    var environment = createEnvironment(configuration, 1);
    SampleOperator.RESTORED_ENTRIES.clear();
    try (MiniCluster cluster = startCluster(configuration)) {
      cluster.executeJobBlocking(
          buildJobGraph(
              environment
                  .fromSequence(
                      SampleOperator.REPORT, SampleOperator.REPORT + SampleOperator.KEY_COUNT - 1)
                  .uid("keys"),
              uid,
              names));
    }
    assertThat(SampleOperator.RESTORED_ENTRIES).doesNotHaveDuplicates();
    return new TreeSet<>(SampleOperator.RESTORED_ENTRIES);
  }

  /// Sends one input for each key, and waits until `expectedCount` of them are processed.
  void sendRound(long round, int expectedCount) throws Exception {
    long target = SampleOperator.PROCESSED_COUNT.get() + expectedCount;
    INPUT.addAll(LongStream.range(round, round + SampleOperator.KEY_COUNT).boxed().toList());
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    while (SampleOperator.PROCESSED_COUNT.get() < target || !isRunning()) {
      assertThat(System.nanoTime() - deadline)
          .as("nanoseconds past the processing deadline")
          .isNegative();
      Thread.sleep(5);
    }
  }

  private boolean isRunning() throws Exception {
    for (AccessExecutionVertex task :
        cluster.getArchivedExecutionGraph(id).get().getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) {
        return false;
      }
    }
    return true;
  }

  /// Sends both rounds, with a checkpoint between them so that they are stored in different files.
  SampleJob populateState() throws Exception {
    sendRound(SampleOperator.FIRST_ROUND, SampleOperator.KEY_COUNT);
    triggerCheckpoint();
    sendRound(SampleOperator.SECOND_ROUND, SampleOperator.KEY_COUNT);
    return this;
  }

  Path triggerCheckpoint() throws Exception {
    return Path.of(Location.parse(cluster.triggerCheckpoint(id).get()).path());
  }

  Path triggerSavepoint(SavepointFormatType format) throws Exception {
    return Path.of(
        Location.parse(
                cluster.triggerSavepoint(id, directory.toUri().toString(), false, format).get())
            .path());
  }

  @Override
  public void close() throws Exception {
    try (cluster) {
      cluster.cancelJob(id).get();
      cluster.requestJobResult(id).get();
    }
  }

  private static void drainInput(Long tick, Collector<Long> out) throws InterruptedException {
    for (Long input = INPUT.poll(2, TimeUnit.MILLISECONDS); input != null; input = INPUT.poll()) {
      out.collect(input);
    }
  }

  private static StreamExecutionEnvironment createEnvironment(
      Configuration configuration, int parallelism) {
    configuration.setString("restart-strategy.type", "none");
    configuration.setString("execution.buffer-timeout.interval", "5 ms");
    return new StreamExecutionEnvironment(configuration).setParallelism(parallelism);
  }

  private static JobGraph buildJobGraph(
      DataStream<Long> input, String uid, Map<String, String> names) {
    input
        .keyBy(SampleOperator::getKey, Types.STRING)
        .transform("Track orders", Types.LONG, new SampleOperator(names))
        .uid(uid);
    return input.getExecutionEnvironment().getStreamGraph().getJobGraph();
  }

  private static MiniCluster startCluster(Configuration job) throws Exception {
    var configuration = new Configuration(job);
    configuration.setString("rest.bind-port", "0");
    var cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(3)
                .build());
    cluster.start();
    return cluster;
  }
}
