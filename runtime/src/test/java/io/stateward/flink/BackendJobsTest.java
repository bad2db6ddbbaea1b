package io.stateward.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.state.DeduplicationMode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Runs unmodified jobs on Stateward's backend and on Flink's RocksDB backend.
@Timeout(120)
class BackendJobsTest {
  private static final String STATEWARD = StatewardBackendFactory.class.getName();
  private static final String KEEP_FIRST =
      "SELECT f0 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY f0 / 100 ORDER BY PROCTIME()) AS r FROM numbers) WHERE r = 1";

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"FIXED, '[0, 4, 8, 12]'", "SLIDING, [0]"})
  void keepFirstDeduplicatesRepeatedKeyAccordingToMode(DeduplicationMode mode, String emitted)
      throws Exception {
    for (String backend : List.of(STATEWARD, "rocksdb")) {
      DataStream<Long> first =
          createSteppedClockEnvironment(backend, Map.of())
              .fromSequence(0, 13)
              .keyBy(_ -> "key", Types.STRING)
              .filter(new KeepFirst<>(Duration.ofSeconds(2), mode));
      assertThat(first.executeAndCollect(100)).hasToString(emitted);
    }
  }

  @Test
  void sqlKeepFirstExpiresRepeatedKeyOnBothBackends() throws Exception {
    List<String> expected =
        runSqlQuery(createSteppedClockEnvironment("rocksdb", Map.of()), 14, "2 s", KEEP_FIRST);
    assertThat(expected).containsExactly("+I[0]", "+I[4]", "+I[8]", "+I[12]");
    assertThat(
            runSqlQuery(createSteppedClockEnvironment(STATEWARD, Map.of()), 14, "2 s", KEEP_FIRST))
        .isEqualTo(expected);
  }

  @Test
  void refreshOnReadEnablesSlidingSqlKeepFirst() throws Exception {
    Map<String, String> sliding =
        Map.of("state.backend.stateward.refresh-on-read.deduplicate-state", "true");
    assertThat(
            runSqlQuery(createSteppedClockEnvironment(STATEWARD, sliding), 14, "2 s", KEEP_FIRST))
        .containsExactly("+I[0]");
  }

  @Test
  void failsJobOnUnsupportedTtlForSqlState() {
    var env =
        createEnvironment(
            Map.of("state.backend.type", STATEWARD, "state.backend.stateward.ttl.accState", "1 s"));
    assertThatThrownBy(() -> runSqlQuery(env, 14, "0", "SELECT COUNT(*) FROM numbers GROUP BY f0"))
        .rootCause()
        .hasMessageContainingAll("ttl.accState", "table.exec.state.ttl");
  }

  @Test
  void sqlChangelogMatchesRocksDbBackend() throws Exception {
    String query =
        "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY MOD(k, 3) ORDER BY total DESC, k) AS r FROM"
            + " (SELECT MOD(f0, 17) AS k, SUM(MOD(f0 * 31, 11) - 5) AS total, COUNT(DISTINCT MOD(f0, 5)) AS kinds FROM numbers GROUP BY MOD(f0, 17)))"
            + " WHERE r <= 2";
    List<String> expected =
        runSqlQuery(
            createEnvironment(Map.of("state.backend.type", "rocksdb")), 2_000, "1 h", query);
    assertThat(
            runSqlQuery(
                createEnvironment(Map.of("state.backend.type", STATEWARD)), 2_000, "1 h", query))
        .hasSizeGreaterThan(100)
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "state.backend.stateward.cache",
        "state.changelog.enabled",
        "execution.state-recovery.from-local"
      })
  void sessionWindowSumsMatchRocksDbBackend(String option) throws Exception {
    assertThat(runSessionWindowJob(Map.of("state.backend.type", STATEWARD, option, "true")))
        .hasSizeGreaterThan(100)
        .containsExactlyInAnyOrderElementsOf(
            runSessionWindowJob(Map.of("state.backend.type", "rocksdb")));
  }

  private List<String> runSessionWindowJob(Map<String, String> settings) throws Exception {
    return createEnvironment(settings)
        .fromSequence(0, 5_000)
        .map(
            n -> Tuple2.of(n % 7, new SplittableRandom(n).nextLong(400) + n * 20),
            Types.TUPLE(Types.LONG, Types.LONG))
        .assignTimestampsAndWatermarks(
            WatermarkStrategy.<Tuple2<Long, Long>>forBoundedOutOfOrderness(Duration.ofSeconds(1))
                .withTimestampAssigner((event, _) -> event.f1))
        .keyBy(event -> event.f0, Types.LONG)
        .window(EventTimeSessionWindows.withGap(Duration.ofMillis(200)))
        .sum(1)
        .map(Tuple2::toString, Types.STRING)
        .executeAndCollect(10_000);
  }

  private static List<String> runSqlQuery(
      StreamExecutionEnvironment env, long rows, String ttl, String query) throws Exception {
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables.getConfig().set("table.exec.state.ttl", ttl);
    tables.createTemporaryView("numbers", env.fromSequence(0, rows - 1));
    return tables.toChangelogStream(tables.sqlQuery(query)).executeAndCollect(100_000).stream()
        .map(Row::toString)
        .toList();
  }

  private StreamExecutionEnvironment createSteppedClockEnvironment(
      String backend, Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.put("state.backend.type", SteppedClockBackendFactory.class.getName());
    all.put(SteppedClockBackendFactory.BACKEND, backend);
    return createEnvironment(all);
  }

  private StreamExecutionEnvironment createEnvironment(Map<String, String> settings) {
    return createEnvironment(directory, settings);
  }

  static StreamExecutionEnvironment createEnvironment(
      Path directory, Map<String, String> settings) {
    Configuration config = Configuration.fromMap(settings);
    config.setString("state.backend.rocksdb.localdir", directory.resolve("local").toString());
    config.setString(
        "execution.checkpointing.dir", directory.resolve("checkpoints").toUri().toString());
    config.setString("execution.checkpointing.interval", "50 ms");
    config.setString("restart-strategy.type", "none");
    config.setString("rest.bind-address", "127.0.0.1");
    return StreamExecutionEnvironment.createLocalEnvironment(1, config);
  }
}
