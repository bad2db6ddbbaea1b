package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.testdata.cluster.ChildJvm;
import io.stateward.testdata.history.SequenceCheckCluster;
import io.stateward.testdata.history.SequenceCheckCluster.Job;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Runs `gc`, `prune` and `copy` on snapshots of unmodified Flink, and verifies the results by
/// restoring them.
@Timeout(400)
class CheckpointRetentionIT {
  private static SequenceCheckCluster flink;

  @TempDir Path root;

  /// The settings of one job in a sequence. Each job restores the last checkpoint of its
  /// predecessor.
  private record Step(String claimMode, boolean rescaled, boolean merged, boolean failing) {}

  @BeforeAll
  static void startCluster() throws Exception {
    flink = new SequenceCheckCluster(3);
  }

  @AfterAll
  static void stopCluster() throws Exception {
    flink.close();
  }

  private Path getCheckpointDirectory() {
    return root.resolve("checkpoints");
  }

  private Map<String, String> createSettings(String... pairs) {
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.checkpointing.dir", "file:" + getCheckpointDirectory());
    for (String pair : pairs) {
      settings.put("execution." + pair.split("=", 2)[0], pair.split("=", 2)[1]);
    }
    return settings;
  }

  private Map<String, String> createRestoreSettings(String snapshot, String claimMode) {
    return createSettings(
        "state-recovery.path=" + snapshot, "state-recovery.claim-mode=" + claimMode);
  }

  private String triggerSavepoint(Job job, SavepointFormatType format) throws Exception {
    return job.takeSavepoint("file:" + root.resolve("savepoints"), format);
  }

  private static String triggerCheckpoints(Job job, int count) throws Exception {
    for (int index = 1; index < count; index++) {
      job.takeCheckpoint();
    }
    return job.takeCheckpoint();
  }

  private void buildHistory(Random random) throws Exception {
    var steps =
        new ArrayList<>(
            List.of(
                new Step("CLAIM", false, false, false),
                new Step("CLAIM", true, false, true),
                new Step("NO_CLAIM", random.nextBoolean(), true, false),
                new Step("CLAIM", false, random.nextBoolean(), false)));
    Collections.shuffle(steps, random);
    int parallelism = 1 + random.nextInt(2);
    String last;
    try (Job first = flink.startJob(parallelism, createSettings())) {
      triggerSavepoint(first, SavepointFormatType.CANONICAL);
      triggerSavepoint(first, SavepointFormatType.NATIVE);
      triggerSavepoint(first, SavepointFormatType.CANONICAL);
      last = triggerCheckpoints(first, 2);
    }
    for (Step step : steps) {
      parallelism = step.rescaled() ? 3 - parallelism : parallelism;
      Map<String, String> settings = createRestoreSettings(last, step.claimMode());
      settings.put("execution.checkpointing.file-merging.enabled", String.valueOf(step.merged()));
      try (Job job = flink.startJob(parallelism, settings)) {
        triggerCheckpoints(job, 1 + random.nextInt(3));
        if (step.failing()) {
          job.failCheckpoint();
        }
        last = job.takeCheckpoint();
      }
    }
  }

  /// Returns `root` and all its subdirectories, deepest first.
  private List<Path> listDirectoriesDeepestFirst() throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(Files::isDirectory)
          .sorted(Comparator.comparingInt(Path::getNameCount).reversed())
          .toList();
    }
  }

  /// Returns the snapshots that pass `verify`, which reads all their data.
  private List<Path> listValidSnapshots() throws IOException {
    return FileTreeUtils.listFiles(root).stream()
        .filter(file -> file.endsWith("_metadata") && CliResult.run("verify", file).exitCode() == 0)
        .map(Path::getParent)
        .toList();
  }

  private List<Path> createOrphanFiles() throws IOException {
    List<Path> orphans = new ArrayList<>();
    for (Path directory : listDirectoriesDeepestFirst()) {
      String name = directory.getFileName().toString();
      if (name.equals("shared")) {
        orphans.add(SyntheticJobDirectory.writeDataFile(directory.resolveSibling("chk-999")));
      }
      if (name.matches("shared|chk-\\d+|job_.*_op_.*")) {
        orphans.add(SyntheticJobDirectory.writeDataFile(directory));
      }
    }
    SyntheticJobDirectory.backdateFiles(root);
    return orphans;
  }

  private void assertRestore(List<Path> snapshots) throws Exception {
    for (Path snapshot : snapshots) {
      assertThat(flink.restoreAndVerify("file:" + snapshot)).as("%s", snapshot).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void restoresRetainedSnapshotsAfterCleanupAtEveryDepth(long seed) throws Exception {
    buildHistory(new Random(seed));
    List<Path> validSnapshots = listValidSnapshots();
    assertThat(validSnapshots).hasSizeGreaterThanOrEqualTo(9);
    createOrphanFiles();
    for (Path directory : listDirectoriesDeepestFirst()) {
      CliResult.run("gc", directory, "--yes").assertSuccess();
    }
    assertThat(listValidSnapshots()).isEqualTo(validSnapshots);
    assertRestore(validSnapshots);

    for (Path directory :
        listDirectoriesDeepestFirst().stream()
            .filter(directory -> !directory.equals(root))
            .toList()) {
      CliResult.run("prune", directory, "--keep-last=2", "--yes").assertSuccess();
    }
    assertThat(listValidSnapshots())
        .isEqualTo(validSnapshots.stream().filter(Files::exists).toList());

    List<Path> orphans = createOrphanFiles();
    CliResult.run("prune", root, "--keep-last=1", "--yes", "--search", getCheckpointDirectory())
        .assertSuccess();
    CliResult.run("gc", root, "--yes").assertSuccess();
    assertThat(orphans).isNotEmpty().noneMatch(Files::exists);
    List<Path> retained = validSnapshots.stream().filter(Files::exists).toList();
    assertThat(retained).hasSizeBetween(3, 6);
    assertRestore(retained);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "file-merging.enabled=false",
        "file-merging.enabled=true",
        "unaligned.enabled=true"
      })
  void restoresRenamedCopyWithoutOriginal(String setting) throws Exception {
    String checkpoint;
    try (Job job = flink.startJob(2, createSettings("checkpointing." + setting))) {
      checkpoint = triggerCheckpoints(job, 3);
    }
    long recordCount = flink.restoreAndVerify(checkpoint);
    CliResult.run("copy", checkpoint, root.resolve("copy")).assertSuccess();
    CliResult.run("diff", checkpoint, root.resolve("copy"), "--rows").assertSuccess();
    FileTreeUtils.deleteTree(getCheckpointDirectory());
    Path renamed = Files.move(root.resolve("copy"), root.resolve("renamed"));

    try (Job claimingJob = flink.startJob(2, createRestoreSettings("file:" + renamed, "CLAIM"))) {
      checkpoint = claimingJob.takeCheckpoint();
    }
    FileTreeUtils.deleteTree(renamed);
    assertThat(flink.restoreAndVerify(checkpoint)).isGreaterThan(recordCount);
  }

  @Test
  void retainsClaimedNativeSavepointAndRepairsDependentCheckpoint() throws Exception {
    Path claimed;
    try (Job job = flink.startJob(2, createSettings())) {
      claimed = FileTreeUtils.toPath(triggerSavepoint(job, SavepointFormatType.NATIVE));
      triggerSavepoint(job, SavepointFormatType.NATIVE);
    }
    Path checkpoint;
    try (Job claimingJob = flink.startJob(2, createRestoreSettings("file:" + claimed, "CLAIM"))) {
      checkpoint = FileTreeUtils.toPath(claimingJob.takeCheckpoint());
    }
    SyntheticJobDirectory.backdateFiles(root);
    String configured = "-Dexecution.checkpointing.dir=" + getCheckpointDirectory();
    assertThat(
            FileTreeUtils.runAndAssertUnchanged(
                    root, "prune", claimed.getParent(), "--keep-last=1", "--yes", configured)
                .assertSuccess()
                .out())
        .contains(checkpoint + " still uses its files");
    FileTreeUtils.runAndAssertUnchanged(root, "gc", root, "--yes", configured).assertSuccess();

    assertThat(FileTreeUtils.getSnapshotStatuses(checkpoint)).containsValue("incomplete");
    Path repaired = root.resolve("repaired");
    CliResult.run("copy", checkpoint, repaired, "--old-prefix", checkpoint, "--new-prefix", claimed)
        .assertSuccess();
    assertThat(flink.restoreAndVerify("file:" + repaired)).isPositive();
  }

  @Test
  void retainsRecoverySnapshotOfRunningJob() throws Exception {
    String cluster = "--jobmanager=" + flink.getAddress();
    String restored;
    try (Job job = flink.startJob(1, createSettings())) {
      restored = triggerSavepoint(job, SavepointFormatType.CANONICAL);
      triggerSavepoint(job, SavepointFormatType.CANONICAL);
    }
    SyntheticJobDirectory.backdateFiles(root);
    try (Job job = flink.startJob(1, createRestoreSettings(restored, "NO_CLAIM"))) {
      Object[] prune = {"prune", root, "--keep-last=1", "--older-than=0s", "--yes", cluster};
      assertThat(FileTreeUtils.runAndAssertUnchanged(root, prune).assertSuccess().out())
          .contains(job.id() + " needs it");
      FileTreeUtils.runAndAssertUnchanged(root, "savepoint", "-d", restored, cluster)
          .assertError(3, job.id(), "recovery");
      Path retained = FileTreeUtils.toPath(job.takeCheckpoint());
      job.takeCheckpoint();
      JobTestUtils.waitUntil(
          "updated checkpoint statistics",
          () -> CliResult.run(prune).assertSuccess().out().contains("Deleted 1 snapshot"));
      assertThat(FileTreeUtils.toPath(restored)).doesNotExist();
      assertThat(retained.resolve("_metadata")).exists();
    }
  }

  @Test
  void restoresKilledJobAfterConcurrentGc(@TempDir Path logDirectory) throws Exception {
    Process job =
        ChildJvm.start(SequenceCheckCluster.class, logDirectory.resolve("log"), "file:" + root);
    Set<String> seen = new HashSet<>();
    try {
      while (seen.size() < 8) {
        assertThat(job.isAlive()).as("%s", Files.readString(logDirectory.resolve("log"))).isTrue();
        for (Path checkpoint : listCompleteCheckpoints()) {
          seen.add(checkpoint.toString());
          backdateFilesOf(checkpoint);
          Path orphan = SyntheticJobDirectory.writeDataFile(checkpoint.resolveSibling("shared"));
          SyntheticJobDirectory.backdateFiles(orphan);
          CliResult.run("gc", seen.size() % 2 == 0 ? root : checkpoint.getParent(), "--yes")
              .assertSuccess();
          assertThat(orphan).doesNotExist();
        }
        Thread.sleep(20);
      }
    } finally {
      job.destroyForcibly().waitFor();
    }
    CliResult.run("gc", root, "--yes").assertSuccess();
    assertThat(flink.restoreAndVerify("file:" + listCompleteCheckpoints().getLast()))
        .isGreaterThan(1000);
  }

  private List<Path> listCompleteCheckpoints() {
    return FileTreeUtils.getSnapshotStatuses(root).entrySet().stream()
        .filter(entry -> entry.getValue().equals("complete"))
        .map(entry -> Path.of(entry.getKey()))
        .toList();
  }

  private static void backdateFilesOf(Path checkpoint) {
    try (Snapshot snapshot = Snapshot.open(checkpoint.toString())) {
      snapshot
          .metadata()
          .streams()
          .flatMap(stream -> snapshot.files().locate(stream).stream())
          .forEach(file -> SyntheticJobDirectory.backdateFiles(Path.of(file.path())));
      SyntheticJobDirectory.backdateFiles(checkpoint);
    } catch (UnreadableSnapshotException e) {
      assertThat(checkpoint.resolve("_metadata")).as("subsumed: %s", e).doesNotExist();
    }
  }
}
