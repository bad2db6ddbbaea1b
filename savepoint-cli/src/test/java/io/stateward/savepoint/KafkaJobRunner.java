package io.stateward.savepoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/// The part of [KafkaOffsetsIT] that runs on each Flink release. Its argument is the broker.
///
/// Each line of standard input runs one job. Its tab-separated fields are the savepoint to restore
/// or nothing, the starting offsets, the topics, and the number of records to wait for. The reply
/// is a line with the new savepoint and each consumed record.
final class KafkaJobRunner {
  private static final BlockingQueue<String> CONSUMED = new LinkedBlockingQueue<>();

  private KafkaJobRunner() {}

  @SuppressWarnings("SystemOut")
  public static void main(String[] args) throws Exception {
    var cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(Configuration.fromMap(Map.of("rest.bind-address", "127.0.0.1")))
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(2)
                .withRandomPorts()
                .build());
    try (cluster) {
      cluster.start();
      var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = requests.readLine(); line != null; line = requests.readLine()) {
        String[] fields = line.split("\t", -1);
        JobGraph graph = createJob(args[0], fields[1], fields[2].split(",", -1));
        if (!fields[0].isEmpty()) {
          graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(fields[0]));
        }
        System.out.println(runJob(cluster, graph, Integer.parseInt(fields[3])));
      }
    }
  }

  private static JobGraph createJob(String broker, String startingOffsets, String[] topics) {
    var environment =
        new StreamExecutionEnvironment(
            Configuration.fromMap(
                Map.of("parallelism.default", "2", "restart-strategy.type", "none")));
    environment
        .fromSource(
            KafkaSource.<String>builder()
                .setBootstrapServers(broker)
                .setTopics(topics)
                .setStartingOffsets(
                    startingOffsets.equals("latest")
                        ? OffsetsInitializer.latest()
                        : OffsetsInitializer.earliest())
                .setProperty("scan.topic-integrity-check.enabled", "true")
                .setValueOnlyDeserializer(new SimpleStringSchema())
                .build(),
            WatermarkStrategy.noWatermarks(),
            "Kafka")
        .uid("kafka")
        .map(message -> CONSUMED.add(message), Types.BOOLEAN);
    return environment.getStreamGraph().getJobGraph();
  }

  /// Both subtasks must have records to consume, so that both run when the savepoint is triggered.
  private static String runJob(MiniCluster cluster, JobGraph graph, int recordCount)
      throws Exception {
    JobID job = cluster.submitJob(graph).get().getJobID();
    List<String> consumed = new ArrayList<>();
    while (consumed.size() < recordCount) {
      consumed.add(
          requireNonNull(CONSUMED.poll(1, TimeUnit.MINUTES), () -> "consumed only " + consumed));
    }
    String directory = Path.of("savepoints").toUri().toString();
    String savepoint =
        cluster.stopWithSavepoint(job, directory, false, SavepointFormatType.CANONICAL).get();
    CONSUMED.drainTo(consumed);
    return savepoint + "\t" + String.join("\t", consumed);
  }
}
