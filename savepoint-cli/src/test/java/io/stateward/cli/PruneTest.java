package io.stateward.cli;

import static io.stateward.cli.FileTreeUtils.runAndAssertUnchanged;
import static io.stateward.testdata.history.SyntheticJobDirectory.backdateFiles;
import static io.stateward.testdata.history.SyntheticJobDirectory.writeDataFile;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.StandaloneFlink;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class PruneTest {
  @TempDir Path root;
  private SyntheticJobDirectory job;

  @BeforeEach
  void createJobDirectory() throws IOException {
    job =
        SyntheticJobDirectory.create(root.resolve("checkpoints/abcdef0123456789abcdef0123456789"));
  }

  private CliResult runPrune(Path directory, Object... flags) {
    return CliResult.run(
            Stream.concat(Stream.of("prune", directory, "--yes"), Stream.of(flags)).toArray())
        .assertSuccess();
  }

  private List<String> listRemainingSnapshots() {
    return FileTreeUtils.getSnapshotStatuses(root).keySet().stream()
        .map(path -> Path.of(path).getFileName().toString())
        .toList();
  }

  private Path createSavepoint(String name, long id) throws IOException {
    return SyntheticJobDirectory.writeSavepoint(root.resolve("savepoints/" + name), id);
  }

  private static void setAge(Path snapshot, Duration age) throws IOException {
    Files.setLastModifiedTime(
        snapshot.resolve("_metadata"), FileTime.from(Instant.now().minus(age)));
  }

  @Test
  void deletesLowestCheckpointIdsWithExclusiveFiles() throws IOException {
    Path oldest = job.writeSharedFile();
    Path compacted = job.writeSharedFile();
    Path orphan = job.writeSharedFile();
    Path taskOwned = writeDataFile(job.directory().resolve("taskowned"));
    Path ninthCheckpoint = job.writeCheckpoint(9, oldest, compacted, taskOwned);
    job.writeCheckpoint(10, oldest);
    job.writeCheckpoint(11, oldest);
    SyntheticJobDirectory.create(root.resolve("checkpoints/other")).writeCheckpoint(1);
    backdateFiles(root);
    long bytes = Files.size(ninthCheckpoint.resolve("_metadata")) + 200;

    assertThat(runAndAssertUnchanged(root, "prune", root, "--keep-last", 2).assertSuccess().out())
        .containsPattern("delete +9 +checkpoint")
        .contains("Would delete 1 snapshot: 3 files");
    assertThat(runPrune(root, "--keep-last", 2, "--json").parseJson().get("bytes").asLong())
        .isEqualTo(bytes);
    assertThat(listRemainingSnapshots()).containsExactly("chk-10", "chk-11", "chk-1");
    assertThat(compacted).doesNotExist();
    assertThat(List.of(oldest, orphan, taskOwned)).allMatch(Files::exists);
  }

  @Test
  void retainsSnapshotsMatchedByAnyRule() throws IOException {
    for (int id = 1; id <= 5; id++) {
      setAge(job.writeCheckpoint(id), Duration.ofDays(11 - 2 * id).minusHours(1));
    }
    runPrune(root, "--keep-last=1", "--keep-within=7d");
    assertThat(listRemainingSnapshots()).containsExactly("chk-2", "chk-3", "chk-4", "chk-5");
    runPrune(root, "--keep-last=3", "--keep-within=1h");
    assertThat(listRemainingSnapshots()).containsExactly("chk-3", "chk-4", "chk-5");
    assertThat(runPrune(root, "--keep-last=0").out()).contains("younger than the minimum age");
    assertThat(listRemainingSnapshots()).containsExactly("chk-4", "chk-5");
    runPrune(root, "--keep-last=0", "--older-than=0s");
    assertThat(listRemainingSnapshots()).containsExactly("chk-5");
    runAndAssertUnchanged(root, "prune", root, "--yes").assertError(2, "--keep-last");
  }

  @Test
  void countsOnlyCompleteSnapshots() throws IOException {
    Path missingFile = job.writeSharedFile();
    job.writeCheckpoint(1, missingFile);
    job.writeCheckpoint(2);
    job.writeCheckpoint(3, missingFile);
    writeDataFile(job.directory().resolve("chk-4"));
    Files.delete(missingFile);
    backdateFiles(root);
    runPrune(root, "--keep-last=1");
    assertThat(listRemainingSnapshots()).containsExactly("chk-2", "chk-3", "chk-4");
  }

  @Test
  void retainsLatestSavepointAndCheckpointPerJob() throws IOException {
    createSavepoint("savepoint-abcdef-000000000001", 1);
    job.writeCheckpoint(2);
    job.writeCheckpoint(3);
    createSavepoint("savepoint-abcdef-000000000004", 4);
    createSavepoint("savepoint-111111-000000000001", 1);
    createSavepoint("before-the-migration", 2);
    createSavepoint("one/savepoint-000000-00000000000a", 1);
    createSavepoint("two/savepoint-000000-00000000000b", 2);
    backdateFiles(root);
    JsonNode plan = runPrune(root, "--keep-last=1", "--json").parseJson();
    assertThat(
            plan.get("snapshots")
                .valueStream()
                .filter(it -> it.get("action").asString().equals("delete")))
        .extracting(it -> Path.of(it.get("path").asString()).getFileName().toString())
        .containsExactlyInAnyOrder("savepoint-abcdef-000000000001", "chk-2");
    assertThat(listRemainingSnapshots()).hasSize(6);
  }

  @Test
  void retainsSavepointDespiteNewerCheckpoints() throws IOException {
    createSavepoint("savepoint-abcdef-000000000001", 1);
    job.writeCheckpoint(2);
    job.writeCheckpoint(3);
    backdateFiles(root);
    runPrune(root, "--keep-last=1");
    assertThat(listRemainingSnapshots())
        .containsExactlyInAnyOrder("savepoint-abcdef-000000000001", "chk-3");
  }

  @Test
  void retainsCheckpointsDespiteNewerSavepoints() throws IOException {
    for (int id = 1; id <= 3; id++) {
      job.writeCheckpoint(id);
      createSavepoint("savepoint-abcdef-00000000000" + id, 10 + id);
    }
    backdateFiles(root);
    runPrune(root, "--keep-last=2");
    assertThat(listRemainingSnapshots())
        .containsExactlyInAnyOrder(
            "chk-2", "chk-3", "savepoint-abcdef-000000000002", "savepoint-abcdef-000000000003");
  }

  @Test
  void retainsMostRecentSnapshotsAfterRollback() throws IOException {
    // The checkpoint id and the age in days, in the order of writing.
    int[][] history = {{80, 50}, {90, 40}, {11, 20}, {12, 10}};
    for (int[] snapshot : history) {
      Duration age = Duration.ofDays(snapshot[1]);
      setAge(job.writeCheckpoint(snapshot[0]), age);
      setAge(createSavepoint("savepoint-abcdef-0000000000" + snapshot[0], snapshot[0]), age);
    }
    assertThat(runPrune(root, "--keep-last=1").out())
        .contains("savepoint, by modification time", "checkpoint, by checkpoint id");
    assertThat(listRemainingSnapshots())
        .containsExactlyInAnyOrder(
            "chk-12", "chk-90", "savepoint-abcdef-000000000012", "savepoint-abcdef-000000000090");
  }

  @Test
  void retainsPossiblyClaimedNativeSavepoint() throws IOException {
    Path savepoints = root.resolve("savepoints");
    List<Path> tables = new ArrayList<>();
    for (int id = 1; id <= 4; id++) {
      tables.add(writeDataFile(savepoints.resolve("savepoint-111111-00000000000" + id)));
      SyntheticJobDirectory.writeSavepoint(tables.getLast().getParent(), id, tables.getLast());
    }
    job.writeCheckpoint(
        8,
        List.of(
            SyntheticJobDirectory.createRelativeHandle(tables.get(0)),
            SyntheticJobDirectory.createAbsoluteHandle("file:" + tables.get(1), 100)));
    backdateFiles(root);

    assertThat(
            runAndAssertUnchanged(root, "prune", savepoints, "--keep-last=1", "--yes")
                .assertSuccess()
                .out())
        .contains("claim mode");
    assertThat(runPrune(savepoints, "--keep-last=1", "--search", root.resolve("checkpoints")).out())
        .contains("chk-8 still uses its files");
    assertThat(tables.stream().map(Files::exists)).containsExactly(true, true, false, true);
  }

  @Test
  void deletesPredecessorFilesWithLastReference() throws IOException {
    Path inherited = job.writeSharedFile();
    job.writeCheckpoint(1, inherited);
    job.writeCheckpoint(2);
    SyntheticJobDirectory next = SyntheticJobDirectory.create(root.resolve("checkpoints/next"));
    next.writeCheckpoint(
        3, List.of(job.createHandle(inherited), next.createHandle(next.writeSharedFile())));
    next.writeCheckpoint(4);
    backdateFiles(root);
    runPrune(job.directory(), "--keep-last=1");
    assertThat(inherited).exists();
    runPrune(root, "--keep-last=1");
    assertThat(inherited).doesNotExist();
    assertThat(listRemainingSnapshots()).containsExactly("chk-2", "chk-4");
  }

  @Test
  void keepsOriginalWhenPruningCopy() throws IOException {
    Path old = job.writeSharedFile();
    job.writeCheckpoint(1, old);
    job.writeCheckpoint(2);
    Path backup = FileTreeUtils.copyTree(job.directory(), root.resolve("backup/job"));
    FileTreeUtils.deleteTree(job.directory().resolve("chk-1"));
    backdateFiles(root);
    assertThat(FileTreeUtils.runAndListDeleted(root, "prune", root, "--keep-last=1", "--yes"))
        .hasSize(3)
        .allMatch(file -> file.startsWith(backup));
  }

  @Test
  void abortsDeletionIfClusterIsUnreachable() throws IOException {
    job.writeCheckpoint(1);
    job.writeCheckpoint(2);
    backdateFiles(root);
    String unreachableCluster = "-m=127.0.0.1:" + StandaloneFlink.findFreePort();
    runAndAssertUnchanged(root, "prune", root, "--keep-last=1", "--yes", unreachableCluster)
        .assertError(3, "cannot reach", "-t local");
    runAndAssertUnchanged(root, "gc", root, "--yes", unreachableCluster)
        .assertError(3, "cannot reach", "-t local");
    runAndAssertUnchanged(
            root, "savepoint", "-d", job.directory().resolve("chk-1"), unreachableCluster)
        .assertError(3, "cannot reach", "-t local");
  }
}
