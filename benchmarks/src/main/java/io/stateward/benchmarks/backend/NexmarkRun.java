package io.stateward.benchmarks.backend;

import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/// Runs one Nexmark query on one backend in this JVM, and prints a line `name value` for each
/// metric.
final class NexmarkRun {
  static final long EVENT_COUNT = 4_000_000;
  static final int MANAGED_MEGABYTES = 512;

  /// The standard suite's settings, except for its checkpoint interval of 3 minutes.
  private static final Map<String, String> SETTINGS =
      Map.of(
          "table.exec.mini-batch.enabled", "true",
          "table.exec.mini-batch.allow-latency", "2s",
          "table.exec.mini-batch.size", "50000",
          "table.optimizer.distinct-agg.split.enabled", "true",
          "execution.checkpointing.checkpoints-after-tasks-finish", "false",
          "execution.checkpointing.interval", "10s");

  private NexmarkRun() {}

  /// Arguments: the working directory, the backend, the query and [RunOptions].
  static void main(String[] args) throws Exception {
    NexmarkQuery query = NexmarkQuery.valueOf(args[2]);
    RunOptions options = RunOptions.parse(args);
    Configuration config = options.createConfiguration(args, MANAGED_MEGABYTES);
    SETTINGS.forEach(config::setString);
    NexmarkGenerator generator =
        new NexmarkGenerator(
            options.keyFormat,
            Objects.requireNonNullElse(options.skew, NexmarkGenerator.DEFAULT_HOT_BID_FRACTION));
    JobGraph job = createJobGraph(config, generator, options.applyScale(EVENT_COUNT), query);
    try (MiniCluster cluster = BenchmarkRun.startCluster(config)) {
      JobExecutionResult result = BenchmarkRun.timeJob(cluster, job);
      long checksum = result.<Long>getAccumulatorResult(Functions.Checksum.NAME);
      long rowCount = result.<Long>getAccumulatorResult(ChecksumSinkFactory.ROW_COUNT);
      BenchmarkRun.printMetric(ChecksumSinkFactory.ROW_COUNT, rowCount);
      if (query == NexmarkQuery.Q12) {
        verifyBidCounts(generator, rowCount, checksum);
        checksum = 0;
      }
      BenchmarkRun.printMetric(BenchmarkRun.CHECKSUM, checksum);
    }
    BenchmarkRun.printPeakMemory();
  }

  /// Verifies the result of processing-time windows, which differs between runs. The windows that
  /// have fired must together count exactly the first `bidCount` bids, each under its bidder.
  private static void verifyBidCounts(NexmarkGenerator generator, long bidCount, long checksum) {
    long expected =
        LongStream.range(0, bidCount)
            .map(index -> ChecksumSinkFactory.combineHash(0, generator.getBidder(index)))
            .sum();
    if (checksum != expected) {
      throw new IllegalStateException(
          "the checksum of the first %d bids is %d, expected %d"
              .formatted(bidCount, checksum, expected));
    }
  }

  private static JobGraph createJobGraph(
      Configuration config, NexmarkGenerator generator, long eventCount, NexmarkQuery query) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    RowType eventType =
        (RowType)
            LogicalTypeParser.parse(NexmarkGenerator.EVENT_TYPE, NexmarkRun.class.getClassLoader());
    tables.createTemporaryView(
        "events",
        env.fromSequence(0, eventCount - 1)
            .map(generator::generateEvent, InternalTypeInfo.of(eventType)),
        Schema.newBuilder().watermark("ts", "ts - INTERVAL '4' SECOND").build());
    for (String view : NexmarkGenerator.VIEW_NAMES) {
      tables.executeSql(
          "CREATE TEMPORARY VIEW %s AS SELECT e.%s.*, ts FROM events e WHERE event_type = %d"
              .formatted(view, view, NexmarkGenerator.VIEW_NAMES.indexOf(view)));
    }
    tables
        .createStatementSet()
        .addInsert(
            TableDescriptor.forConnector(ChecksumSinkFactory.IDENTIFIER).build(),
            tables.sqlQuery(query.sql))
        .attachAsDataStream();
    return env.getStreamGraph().getJobGraph();
  }
}
