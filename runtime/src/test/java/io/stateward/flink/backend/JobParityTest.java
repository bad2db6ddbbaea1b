package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.backend.KeyedBackendHarness.Format;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Complete jobs produce the same output on Stateward, with a restore in the middle, as in an
/// uninterrupted run on Flink's RocksDB backend.
///
/// By default it runs a seeded sample of the matrix. `-Dparity.full=true` runs all of it, and
/// `-Dparity.seed` changes the input, the sample, and the snapshot format and parallelism of each
/// case.
class JobParityTest {
  private static final long SEED = Long.getLong("parity.seed", 1);
  private static final String ROCKSDB = "state.backend.rocksdb.";
  private static final String OBJECT_REUSE = "pipeline.object-reuse";
  private static final Map<String, String> HEAP_TIMERS =
      Map.of(ROCKSDB + "timer-service.factory", "HEAP");

  /// `{state}` is the name of a state with a TTL, and `{directory}` is a temporary directory. The
  /// memory sizes are small enough to cause evictions.
  private static final List<Map<String, String>> OPTION_SETS =
      List.of(
          Map.of(),
          HEAP_TIMERS,
          Map.of("execution.checkpointing.incremental", "false"),
          Map.of(
              "taskmanager.memory.managed.size",
              "192m",
              "taskmanager.memory.managed.consumer-weights",
              "OPERATOR:99,STATE_BACKEND:1"),
          Map.of(ROCKSDB + "memory.fixed-per-slot", "512k"),
          Map.of(ROCKSDB + "memory.managed", "false"),
          Map.of(ROCKSDB + "memory.managed", "false", ROCKSDB + "memory.fixed-per-tm", "2m"),
          Map.of(ROCKSDB + "localdir", "{directory}/first,{directory}/second"),
          Map.of(ROCKSDB + "checkpoint.transfer.thread.num", "1"),
          Map.of(ROCKSDB + "compression.per.level", "LZ4_COMPRESSION;ZSTD_COMPRESSION"),
          Map.of(ROCKSDB + "compaction.filter.periodic-compaction-time", "1 s"),
          Map.of(
              ROCKSDB + "metrics.estimate-num-keys",
              "true",
              ROCKSDB + "log.level",
              "INFO_LEVEL",
              "state.latency-track.keyed-state-enabled",
              "true",
              "state.size-track.keyed-state-enabled",
              "true"),
          Map.of("state.backend.stateward.cache", "false"),
          Map.of("state.backend.stateward.advisor.enabled", "false"),
          Map.of("state.backend.stateward.ttl.{state}", "2 d"),
          Map.of("state.backend.stateward.refresh-on-read.{state}", "true"));

  private static final Map<Baseline, Map<String, Map<String, Integer>>> BASELINE_OUTPUTS =
      new HashMap<>();

  @TempDir Path directory;

  private record Baseline(ParityJobs jobs, boolean objectReuse) {}

  /// @param restoredParallelism the parallelism after the restore; it is 2 before
  record Case(
      ParityJobs jobs,
      Map<String, String> options,
      boolean objectReuse,
      Format format,
      int restoredParallelism) {}

  static List<Case> selectCases() {
    Random random = new Random(SEED);
    int firstFormat = random.nextInt(Format.values().length);
    List<Case> cases = new ArrayList<>();
    for (ParityJobs jobs : ParityJobs.values()) {
      for (boolean objectReuse : new boolean[] {false, true}) {
        boolean full = Boolean.getBoolean("parity.full");
        List<Map<String, String>> optionSets =
            full
                ? OPTION_SETS
                : List.of(HEAP_TIMERS, OPTION_SETS.get(2 + random.nextInt(OPTION_SETS.size() - 2)));
        for (Map<String, String> options : optionSets) {
          Format format = Format.selectRoundRobin(firstFormat + cases.size());
          cases.add(new Case(jobs, options, objectReuse, format, 1 + random.nextInt(3)));
        }
      }
    }
    return cases;
  }

  @ParameterizedTest
  @MethodSource("selectCases")
  void outputMatchesRocksDbBackend(Case parameters) throws Exception {
    var expected = getBaselineOutput(new Baseline(parameters.jobs(), parameters.objectReuse()));
    Map<String, String> options = new HashMap<>();
    options.put("state.backend.type", StatewardBackendFactory.class.getName());
    options.put(OBJECT_REUSE, Boolean.toString(parameters.objectReuse()));
    parameters
        .options()
        .forEach((key, value) ->
            options.put(
                key.replace("{state}", parameters.jobs().ttlStateName),
                value.replace("{directory}", directory.toString())));
    try (ParityRun run = new ParityRun(parameters.jobs(), SEED, options, directory)) {
      run.startJob(2, SavepointRestoreSettings.none());
      assertThat(run.getBackendName()).isEqualTo(StatewardBackend.class.getSimpleName());
      run.takeSnapshot(ParityInput.EVENT_COUNT / 4, Format.CHECKPOINT);
      String snapshot = run.takeSnapshot(ParityInput.EVENT_COUNT / 2, parameters.format());
      run.cancelJob();
      run.startJob(
          parameters.restoredParallelism(), SavepointRestoreSettings.forPath(snapshot, false));
      run.takeSnapshot(ParityInput.EVENT_COUNT * 3 / 4, Format.CHECKPOINT);
      var actual = run.finishJob();
      expected.forEach((branchName, rowCounts) ->
          assertThat(actual.get(branchName))
              .as("%s of %s with seed %d", branchName, parameters, SEED)
              .isEqualTo(rowCounts));
    }
  }

  @Test
  void matrixCoversEveryDocumentedOption() throws Exception {
    String manual =
        Files.readString(Path.of(System.getProperty("stateward.root"), "docs", "backend.md"));
    List<String> documented =
        manual
            .lines()
            .dropWhile(line -> !line.startsWith("| Option | Effect |"))
            .takeWhile(line -> line.startsWith("|"))
            .flatMap(JobParityTest::parseOptionNames)
            .toList();
    assertThat(documented)
        .isNotEmpty()
        .allMatch(name ->
            OPTION_SETS.stream()
                .flatMap(options -> options.keySet().stream())
                .anyMatch(key -> key.contains(name)));
  }

  private static Stream<String> parseOptionNames(String tableRow) {
    return Pattern.compile("`([^`*]+)\\*?`")
        .matcher(tableRow.substring(0, tableRow.indexOf('|', 1)))
        .results()
        .map(match -> match.group(1));
  }

  private Map<String, Map<String, Integer>> getBaselineOutput(Baseline baseline) throws Exception {
    if (!BASELINE_OUTPUTS.containsKey(baseline)) {
      Map<String, String> options =
          Map.of(
              "state.backend.type",
              "rocksdb",
              OBJECT_REUSE,
              Boolean.toString(baseline.objectReuse()));
      try (ParityRun run = new ParityRun(baseline.jobs(), SEED, options, directory)) {
        run.startJob(2, SavepointRestoreSettings.none());
        assertThat(run.getBackendName()).isEqualTo("EmbeddedRocksDBStateBackend");
        var output = run.finishJob();
        assertThat(output)
            .isNotEmpty()
            .allSatisfy((name, rowCounts) -> assertThat(rowCounts).as(name).hasSizeGreaterThan(10));
        BASELINE_OUTPUTS.put(baseline, output);
      }
    }
    return BASELINE_OUTPUTS.get(baseline);
  }
}
