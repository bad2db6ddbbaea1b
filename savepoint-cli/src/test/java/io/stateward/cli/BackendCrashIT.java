package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.crash.SelfCheckingJob;
import io.stateward.testdata.cluster.Hdfs;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/// Injects failures and TaskManager kills into [SelfCheckingJob]. The job checkpoints to HDFS
/// several times per second and its state exceeds the cache, so a restore, flush, compaction or
/// upload is always in progress.
class BackendCrashIT {
  @TempDir static Path clusterDirectory;

  private static StandaloneFlink flink;
  private static Path jar;

  @BeforeAll
  static void startCluster() throws Exception {
    jar = JobTestUtils.buildJar(SelfCheckingJob.class, clusterDirectory);
    flink =
        StandaloneFlink.start(
            clusterDirectory,
            List.of(JobTestUtils.ROOT.resolve("runtime/target/stateward-backend.jar")),
            Map.of(
                "state.backend.type",
                "io.stateward.flink.StatewardBackendFactory",
                "state.backend.rocksdb.memory.fixed-per-slot",
                "1m",
                "state.backend.rocksdb.localdir",
                clusterDirectory.resolve("local").toString(),
                "execution.checkpointing.dir",
                Hdfs.getShared().createDirectory(),
                "execution.state-recovery.from-local",
                "true",
                "heartbeat.interval",
                "200 ms",
                "heartbeat.rpc-failure-threshold",
                "1",
                "web.refresh-interval",
                "100"),
            Hdfs.getShared().getEnvironment());
  }

  @AfterAll
  static void stopCluster() {
    flink.close();
  }

  /// `-Dkills=N` sets the number of kills; the default is 3.
  @Test
  void keepsStateExactlyOnceAcrossTaskManagerKills() throws Exception {
    Job job = submitJob("-p", 2, jar);
    job.awaitCounterIncrease("completed", 5);
    Random random = new Random(7);
    for (int kill = 1; kill <= Integer.getInteger("kills", 3); kill++) {
      long restores = job.getCheckpointCount("restored");
      flink.replaceTaskManager();
      JobTestUtils.waitUntil(
          "a task on the new TaskManager",
          () -> job.getCheckpointCount("restored") > restores && job.isDeployed());
      // Even-numbered kills follow new checkpoints. Odd-numbered kills occur during or shortly
      // after the restore.
      job.awaitCounterIncrease("completed", kill % 2 == 0 ? 2 : 0);
      Thread.sleep(random.nextInt(1_500));
      System.out.println("Kill " + kill + ", checkpoints " + job.getCheckpointCount("completed"));
    }
    job.awaitCounterIncrease("completed", 5);
    assertThat(job.cancelAndGetCheckpoint()).startsWith("hdfs:");
  }

  @Test
  void recoversLocallyAndRestoresInBothClaimModes() throws Exception {
    Map<String, Job> jobs =
        Map.of("CLAIM", submitJob(jar, "failing"), "NO_CLAIM", submitJob(jar, "failing"));
    for (var first : jobs.entrySet()) {
      first.getValue().awaitCounterIncrease("restored", 1);
      Job second =
          submitJob(
              "-s",
              first.getValue().cancelAndGetCheckpoint(),
              "--claimMode",
              first.getKey(),
              jar,
              "failing");
      second.awaitCounterIncrease("completed", 5);
      assertThat(second.getCheckpointCount("restored")).isGreaterThan(1);
      second.cancelAndGetCheckpoint();
    }
  }

  /// Enable with `-Drestarts=200`. The JVM's memory use still grows during the first few dozen
  /// restarts.
  @Test
  @EnabledIfSystemProperty(named = "restarts", matches = "\\d+")
  void leaksNoResourcesAcrossRestarts() throws Exception {
    Job job = submitJob(jar, "failing");
    int restarts = Integer.getInteger("restarts");
    List<Map<String, Long>> samples = new ArrayList<>();
    for (int restart = 0; restart < restarts; restart++) {
      job.awaitCounterIncrease("restored", 1);
      // After one checkpoint, the attempt has started all its threads and opened its database.
      job.awaitCounterIncrease("completed", 1);
      samples.add(measureResourceUsage());
    }
    job.cancelAndGetCheckpoint();
    SoftAssertions softly = new SoftAssertions();
    for (String metric : samples.getFirst().keySet()) {
      ToLongFunction<Integer> peakOfQuarter =
          quarter ->
              samples.subList(quarter * restarts / 4, (quarter + 1) * restarts / 4).stream()
                  .mapToLong(sample -> sample.get(metric))
                  .max()
                  .orElseThrow();
      long early = peakOfQuarter.applyAsLong(1);
      long late = peakOfQuarter.applyAsLong(3);
      System.out.println(
          metric + ": " + early + " in the second quarter, " + late + " in the last");
      softly.assertThat(late).as(metric).isLessThanOrEqualTo(early + early / 10 + 2);
    }
    softly.assertAll();
  }

  private static Map<String, Long> measureResourceUsage() throws IOException {
    Path process = Path.of("/proc/" + flink.getTaskManagerPid());
    String status = Files.readString(process.resolve("status"));
    return Map.of(
        "resident KB",
        Long.parseLong(JobTestUtils.findFirstGroup("VmRSS:\\s+(\\d+)", status)),
        "threads",
        Long.parseLong(JobTestUtils.findFirstGroup("Threads:\\s+(\\d+)", status)),
        "open files",
        (long) process.resolve("fd").toFile().list().length,
        "local databases",
        (long) clusterDirectory.resolve("local").toFile().list().length,
        "local KB",
        getSizeExcludingLogs(clusterDirectory.toFile()) / 1024);
  }

  /// Uses `File`, which reports length 0 for a file that is deleted during the traversal.
  private static long getSizeExcludingLogs(File file) {
    File[] children = file.listFiles();
    if (children != null) {
      return Stream.of(children).mapToLong(BackendCrashIT::getSizeExcludingLogs).sum();
    }
    return file.getName().endsWith(".log") ? 0 : file.length();
  }

  private static Job submitJob(Object... arguments) {
    Stream<Object> common =
        Stream.of(
            "run",
            "-d",
            "-m",
            flink.getAddress(),
            "-Dexecution.checkpointing.interval=200ms",
            "-Dexecution.checkpointing.unaligned.enabled=true",
            "-Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION",
            "-Dexecution.checkpointing.tolerable-failed-checkpoints=1000",
            "-Drestart-strategy.type=fixed-delay",
            "-Drestart-strategy.fixed-delay.attempts=100000",
            "-Drestart-strategy.fixed-delay.delay=200ms");
    return new Job(
        JobTestUtils.parseJobId(
            CliResult.run(Stream.concat(common, Stream.of(arguments)).toArray())));
  }

  private record Job(String id) {
    void awaitCounterIncrease(String counter, int increment) throws Exception {
      long expectedCount = getCheckpointCount(counter) + increment;
      JobTestUtils.waitUntil(
          counter + " checkpoints", () -> getCheckpointCount(counter) >= expectedCount);
    }

    boolean isDeployed() throws IOException {
      return fetchResource("")
          .get("vertices")
          .valueStream()
          .map(vertex -> vertex.get("status").asString())
          .allMatch(Set.of("INITIALIZING", "RUNNING")::contains);
    }

    long getCheckpointCount(String counter) throws IOException {
      if (fetchResource("").get("state").asString().equals("FAILED")) {
        throw new AssertionError(fetchResource("/exceptions").toPrettyString());
      }
      return fetchResource("/checkpoints").get("counts").get(counter).asLong();
    }

    /// Cancels the job and returns the path of its latest completed checkpoint.
    String cancelAndGetCheckpoint() throws Exception {
      CliResult.run("cancel", "-m", flink.getAddress(), id).assertSuccess();
      JobTestUtils.waitUntil(
          "job status CANCELED",
          () -> fetchResource("").get("state").asString().equals("CANCELED"));
      // Flink caches checkpoint statistics, so they may still refer to a subsumed checkpoint.
      JobTestUtils.waitUntil(
          "final checkpoint statistics",
          () ->
              getCheckpointCount("in_progress") == 0
                  && CliResult.run("inspect", getLatestCheckpointPath()).exitCode() == 0);
      return getLatestCheckpointPath();
    }

    private String getLatestCheckpointPath() throws IOException {
      return fetchResource("/checkpoints").at("/latest/completed/external_path").asString();
    }

    private JsonNode fetchResource(String resource) throws IOException {
      return JsonMapper.shared().readTree(flink.getResponseBody("/jobs/" + id + resource));
    }
  }
}
