package io.stateward.benchmarks.backend;

import io.stateward.flink.KeepFirst;
import io.stateward.state.DeduplicationMode;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/// The benchmark jobs. Each reads a sequence of numbers, so every run has identical input.
enum Workload {
  /// Keep-first deduplication with a TTL: 5 million string keys.
  DEDUP(15_000_000, 5_000_000, 512),
  /// Read, add and write a value with a TTL.
  UPDATE(20_000_000, 100_000, 512),
  /// Deduplication whose state is over four times the managed memory.
  DEDUP_LARGE(16_000_000, 8_000_000, 48),
  /// Put one of a map's 16 entries, and sum them all.
  MAP(6_000_000, 100_000, 512),
  /// Append to a list; read and clear it about every 50 elements.
  LIST(15_000_000, 100_000, 512),
  /// Read and replace a value of 1 KB.
  KILOBYTE(4_000_000, 200_000, 512),
  /// As [#UPDATE], with each key's frequency inversely proportional to its rank.
  SKEW(17_000_000, 5_000_000, 512),
  /// Sums over event-time windows, each with a timer.
  WINDOWS(8_000_000, 100_000, 512),
  SQL_DEDUP(11_000_000, 3_000_000, 512),
  SQL_GROUP(6_000_000, 1_000_000, 512),
  SQL_TOP_N(5_000_000, 100_000, 512),
  SQL_JOIN(3_000_000, 1_000_000, 512),
  /// A regular join of rows with a payload, on uniformly random keys, whose state exceeds memory.
  SQL_JOIN_LARGE(2_000_000, 1_000_000, 128),
  /// As [#SQL_JOIN_LARGE], for a Top-3.
  SQL_TOP_N_LARGE(2_000_000, 1_000_000, 128),
  /// As [#SQL_JOIN_LARGE], for a `COUNT(DISTINCT)` of the payloads.
  SQL_DISTINCT_LARGE(2_000_000, 1_000_000, 128),
  /// Fill one map with a million entries, iterate it and clear it.
  HUGE_MAP(4_000_000, 1_000_000, 512),
  /// Append to one map of 100,000 entries, and remove its first entry.
  QUEUE(120_000, 100_000, 512),
  /// Read and replace a value of 100 bytes in each of 20 operators at parallelism 4.
  MANY_SUBTASKS(300_000, 500_000, 128),
  /// Writes 4 million rows, then times savepoints and restores instead of the job.
  SNAPSHOTS(4_000_000, 4_000_000, 512);

  /// A prime that divides no key count, so multiplying by it permutes the key indexes.
  private static final long STRIDE = 2_654_435_761L;

  private static final int PAYLOAD_LENGTH = 80;
  private static final int OPERATOR_COUNT = 20;

  final long records;
  final long keys;
  final int managedMegabytes;

  Workload(long records, long keys, int managedMegabytes) {
    this.records = records;
    this.keys = keys;
    this.managedMegabytes = managedMegabytes;
  }

  int getParallelism() {
    return this == MANY_SUBTASKS ? 4 : 1;
  }

  /// Returns the configuration of Flink's RocksDB backend that is fastest for this job.
  BenchmarkedBackend getDefaultPeer() {
    return managedMegabytes < 512 ? BenchmarkedBackend.PARTITIONED : BenchmarkedBackend.TUNED;
  }

  /// Returns the exponent of the keys' Zipf distribution, or null if they cycle in a fixed order.
  private @Nullable Double getDefaultSkew() {
    return switch (this) {
      case SKEW -> 1.0;
      case SQL_JOIN_LARGE, SQL_TOP_N_LARGE, SQL_DISTINCT_LARGE, MANY_SUBTASKS -> 0.0;
      default -> null;
    };
  }

  /// Builds the job and returns its results, whose sum must be equal on every backend.
  DataStream<Long> buildPipeline(DataStream<Long> numbers, long keyCount, RunOptions options) {
    KeyFormat keyFormat = options.keyFormat;
    Double skew = options.skew == null ? getDefaultSkew() : options.skew;
    DataStream<Tuple2<String, Long>> events =
        numbers
            .map(
                n ->
                    Tuple2.of(
                        keyFormat.formatKey(
                            skew == null
                                ? n * STRIDE % keyCount
                                : computeSkewedKeyIndex(n, keyCount, skew)),
                        n),
                Types.TUPLE(Types.STRING, Types.LONG))
            .setParallelism(1);
    return switch (this) {
      case DEDUP, DEDUP_LARGE, SNAPSHOTS ->
          partitionByKey(events)
              .filter(new KeepFirst<>(Duration.ofHours(1), DeduplicationMode.FIXED))
              .uid("dedup")
              .map(event -> event.f1);
      case UPDATE, SKEW -> partitionByKey(events).flatMap(new Functions.Sum());
      case MAP -> partitionByKey(events).flatMap(new Functions.MapSum());
      case LIST -> partitionByKey(events).flatMap(new Functions.ListSum());
      case KILOBYTE -> partitionByKey(events).flatMap(new Functions.ByteArrayUpdate(1024));
      case WINDOWS ->
          partitionByKey(
                  events.assignTimestampsAndWatermarks(
                      WatermarkStrategy.<Tuple2<String, Long>>forMonotonousTimestamps()
                          .withTimestampAssigner((event, _) -> event.f1)))
              .window(TumblingEventTimeWindows.of(Duration.ofMillis(5 * keyCount)))
              .sum(1)
              .map(event -> event.f1);
      case SQL_DEDUP ->
          applySqlQuery(
              events,
              "SELECT f1 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY f0 ORDER BY PROCTIME()) AS r FROM events) WHERE r = 1");
      case SQL_GROUP -> applySqlQuery(events, "SELECT SUM(f1) + COUNT(*) FROM events GROUP BY f0");
      case SQL_TOP_N ->
          applySqlQuery(
              events,
              "SELECT v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY f0 ORDER BY v) AS r"
                  + " FROM (SELECT f0, MOD(f1 * 7919, 1000003) AS v FROM events)) WHERE r <= 3");
      case SQL_JOIN ->
          applySqlQuery(
              events,
              "SELECT a.f1 + b.f1 FROM events a JOIN (SELECT * FROM events WHERE MOD(f1, 3) = 0) b ON a.f0 = b.f0");
      case SQL_JOIN_LARGE ->
          applySqlQuery(
              addPayload(events),
              "SELECT a.f1 + b.f1, a.f2, b.f2 FROM (SELECT * FROM events WHERE MOD(f1, 2) = 0) a"
                  + " JOIN (SELECT * FROM events WHERE MOD(f1, 2) = 1) b ON a.f0 = b.f0");
      case SQL_TOP_N_LARGE ->
          applySqlQuery(
              addPayload(events),
              "SELECT v, f2 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY f0 ORDER BY v) AS r"
                  + " FROM (SELECT f0, f2, MOD(f1 * 7919, 1000003) AS v FROM events)) WHERE r <= 3");
      case SQL_DISTINCT_LARGE ->
          applySqlQuery(addPayload(events), "SELECT COUNT(DISTINCT f2) FROM events GROUP BY f0");
      case HUGE_MAP -> events.keyBy(_ -> 0L, Types.LONG).flatMap(new Functions.HugeMap(keyCount));
      case QUEUE -> events.keyBy(_ -> 0L, Types.LONG).flatMap(new Functions.MapQueue(keyCount));
      case MANY_SUBTASKS ->
          Stream.<DataStream<Long>>generate(
                  () -> partitionByKey(events).flatMap(new Functions.ByteArrayUpdate(100)))
              .limit(OPERATOR_COUNT)
              .reduce(Workload::unionStreams)
              .orElseThrow();
    };
  }

  @SuppressWarnings("unchecked") // The varargs array of DataStream.union.
  private static DataStream<Long> unionStreams(DataStream<Long> first, DataStream<Long> second) {
    return first.union(second);
  }

  /// Draws from 1 to `keyCount` by inverting the distribution function of a power law.
  private static long computeSkewedKeyIndex(long n, long keyCount, double exponent) {
    double quantile = new SplittableRandom(n).nextDouble();
    double power = 1 - exponent;
    return (long)
        (power == 0
            ? Math.pow((double) keyCount, quantile)
            : Math.pow(1 + quantile * (Math.pow((double) keyCount, power) - 1), 1 / power));
  }

  private static DataStream<Tuple3<String, Long, String>> addPayload(
      DataStream<Tuple2<String, Long>> events) {
    return events.map(
        event ->
            Tuple3.of(
                event.f0,
                event.f1,
                RandomText.generate(new SplittableRandom(~event.f1), PAYLOAD_LENGTH).toString()),
        Types.TUPLE(Types.STRING, Types.LONG, Types.STRING));
  }

  private static KeyedStream<Tuple2<String, Long>, String> partitionByKey(
      DataStream<Tuple2<String, Long>> events) {
    return events.keyBy(event -> event.f0, Types.STRING);
  }

  private static DataStream<Long> applySqlQuery(DataStream<?> events, String query) {
    StreamTableEnvironment tables = StreamTableEnvironment.create(events.getExecutionEnvironment());
    tables.getConfig().set("table.exec.state.ttl", "1 h");
    tables.createTemporaryView("events", events);
    return tables
        .toChangelogStream(tables.sqlQuery(query))
        .map(
            row -> {
              long value = row.<Number>getFieldAs(0).longValue();
              return row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER
                  ? value
                  : -value;
            },
            Types.LONG);
  }
}
