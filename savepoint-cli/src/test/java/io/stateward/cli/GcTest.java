package io.stateward.cli;

import static io.stateward.cli.FileTreeUtils.runAndAssertUnchanged;
import static io.stateward.cli.FileTreeUtils.runAndListDeleted;
import static io.stateward.testdata.history.SyntheticJobDirectory.backdateFiles;
import static io.stateward.testdata.history.SyntheticJobDirectory.writeDataFile;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.housekeeping.DeleteOrphanFiles;
import io.stateward.savepoint.housekeeping.DeletionOperation;
import io.stateward.savepoint.housekeeping.DeletionOptions;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.storage.Storage;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class GcTest {
  private static final String ID = "0123456789abcdef0123456789abcdef";

  @TempDir Path root;
  private SyntheticJobDirectory job;
  private Path referencedFile;
  private Path orphan;

  @BeforeEach
  void createJobDirectory() throws IOException {
    job = SyntheticJobDirectory.create(root.resolve("checkpoints/any name"));
    referencedFile = job.writeSharedFile();
    orphan = job.writeSharedFile();
    job.writeCheckpoint(7, referencedFile);
  }

  private Set<Path> runGc(Path directory, Object... flags) throws IOException {
    backdateFiles(root);
    return runAndListDeleted(
        root, Stream.concat(Stream.of("gc", directory, "--yes"), Stream.of(flags)).toArray());
  }

  @Test
  void listsSameFilesInDryRunAndDeletion() throws IOException {
    backdateFiles(root);
    assertThat(runAndAssertUnchanged(root, "gc", root).assertSuccess().out())
        .contains(orphan.toString(), "Would delete 1 file, 100 B")
        .doesNotContain(referencedFile.toString());
    JsonNode dryRun = runAndAssertUnchanged(root, "gc", root, "--json").assertSuccess().parseJson();
    JsonNode applied = CliResult.run("gc", root, "--json", "--yes").assertSuccess().parseJson();
    assertThat(applied.get("files")).isEqualTo(dryRun.get("files")).hasSize(1);
    assertThat(applied.get("bytes").asLong()).isEqualTo(100);
    assertThat(orphan).doesNotExist();
  }

  @Test
  void deletesOnlyFilesInFlinkLayout() throws IOException {
    Path jobDirectory = job.directory();
    Path failed = writeDataFile(jobDirectory.resolve("chk-5"));
    Path uncommitted =
        Files.createFile(jobDirectory.resolve("chk-5/._metadata.inprogress." + UUID.randomUUID()));
    Path unreferenced = writeDataFile(jobDirectory.resolve("chk-7"));
    Path merged = writeDataFile(jobDirectory.resolve("shared/job_" + ID + "_op_" + ID + "_0_2"));
    for (String other :
        List.of(
            ".", "taskowned", "dstl", "shared/op_forst/db", "chk-7/below", "../not-a-job/shared")) {
      writeDataFile(jobDirectory.resolve(other));
    }
    writeDataFile(root.resolve("elsewhere/chk-1"));
    Files.writeString(jobDirectory.resolve("shared/notes.txt"), "mine");
    Files.writeString(Files.createDirectory(root.resolve("table")).resolve("_metadata"), "PAR1..");

    assertThat(runGc(root))
        .containsExactlyInAnyOrder(orphan, failed, uncommitted, unreferenced, merged);
    assertThat(jobDirectory.resolve("chk-5")).doesNotExist();
  }

  @Test
  void deletesOnlyInsideTargetDirectory() throws IOException {
    Path failed = writeDataFile(job.directory().resolve("chk-5"));
    SyntheticJobDirectory.create(root.resolve("checkpoints/sibling")).writeSharedFile();
    assertThat(runGc(job.directory().resolve("chk-5"))).containsExactly(failed);
    assertThat(runGc(job.directory().resolve("taskowned"))).isEmpty();
    assertThat(runGc(job.directory().resolve("shared"))).containsExactly(orphan);
  }

  @Test
  void retainsFilesBelowMinimumAge() throws IOException {
    backdateFiles(root);
    Path inProgress = writeDataFile(job.directory().resolve("chk-8"));
    Path uploaded = job.writeSharedFile();
    Path emptyCheckpoint = Files.createDirectory(job.directory().resolve("chk-9"));
    assertThat(CliResult.run("gc", root).assertSuccess().out())
        .contains("Keeping 2 unused files", "younger");
    assertThat(runAndListDeleted(root, "gc", root, "--yes", "--older-than", "31 d")).isEmpty();
    assertThat(runAndListDeleted(root, "gc", root, "--yes")).containsExactly(orphan);
    assertThat(emptyCheckpoint).exists();
    assertThat(runAndListDeleted(root, "gc", root, "--yes", "--older-than=0s"))
        .containsExactlyInAnyOrder(inProgress, uploaded);
  }

  @ParameterizedTest
  @ValueSource(strings = {"3", "-1d", "soon", ""})
  void rejectsInvalidMinimumAge(String age) throws IOException {
    runAndAssertUnchanged(root, "gc", root, "--yes", "--older-than=" + age)
        .assertError(2, "a duration with a unit");
  }

  @Test
  void skipsSymbolicLinks() throws IOException {
    SyntheticJobDirectory outside = SyntheticJobDirectory.create(root.resolve("outside/job"));
    Path externalFile = outside.writeSharedFile();
    Path parentDirectory = job.directory().getParent();
    Files.createSymbolicLink(parentDirectory.resolve("linked"), outside.directory());
    Files.createSymbolicLink(parentDirectory.resolve("loop"), parentDirectory);
    Files.createSymbolicLink(orphan.resolveSibling(UUID.randomUUID().toString()), externalFile);
    Path linkingJob =
        Files.createDirectories(parentDirectory.resolve("borrower/taskowned")).getParent();
    Files.createSymbolicLink(linkingJob.resolve("shared"), externalFile.getParent());
    assertThat(runGc(parentDirectory)).containsExactly(orphan);
  }

  @ParameterizedTest
  @ValueSource(strings = {".", "shared", ".."})
  void retainsFilesReferencedBySuccessorJob(String relativePath) throws IOException {
    FileTreeUtils.deleteTree(job.directory().resolve("chk-7"));
    SyntheticJobDirectory.create(root.resolve("checkpoints/next"))
        .writeCheckpoint(9, List.of(job.createHandle(referencedFile)));
    assertThat(runGc(job.directory().resolve(relativePath))).containsExactly(orphan);
  }

  @Test
  void findsSuccessorViaConfigurationAndSymbolicLink() throws IOException {
    Path other = job.writeSharedFile();
    SyntheticJobDirectory.create(root.resolve("far/away/next"))
        .writeCheckpoint(9, List.of(job.createHandle(orphan)));
    SyntheticJobDirectory linked = SyntheticJobDirectory.create(root.resolve("disk2/next"));
    linked.writeCheckpoint(9, List.of(job.createHandle(other)));
    Files.createSymbolicLink(root.resolve("checkpoints/next"), linked.directory());
    Path conf = Files.createDirectory(root.resolve("conf"));
    Files.writeString(
        conf.resolve("flink-conf.yaml"), "state.checkpoints.dir: file://" + root + "/far\n");
    backdateFiles(root);

    CliResult.runWithEnvironment(
            Map.of("FLINK_CONF_DIR", conf.toString()), "gc", job.directory(), "--yes")
        .assertSuccess();
    assertThat(List.of(orphan, other)).allMatch(Files::exists);
    assertThat(runGc(job.directory(), "--search", root.resolve("far"))).isEmpty();
    runAndAssertUnchanged(root, "gc", job.directory(), "--yes", "--search", root.resolve("typo"))
        .assertError(3, "typo does not exist");
  }

  @Test
  void retainsReferencedFilesInMovedOrCopiedDirectory() throws IOException {
    Path backup = FileTreeUtils.copyTree(job.directory(), root.resolve("backup/job"));
    assertThat(runGc(backup))
        .containsExactly(backup.resolve("shared").resolve(orphan.getFileName()));
    Path moved = Files.move(job.directory(), root.resolve("moved"));
    assertThat(runGc(moved)).containsExactly(moved.resolve("shared").resolve(orphan.getFileName()));
  }

  @Test
  void abortsDeletionOnUnreadableMetadata() throws IOException {
    Path metadata =
        SyntheticJobDirectory.create(root.resolve("checkpoints/next"))
            .writeCheckpoint(9)
            .resolve("_metadata");
    Files.write(metadata, Arrays.copyOf(Files.readAllBytes(metadata), 60));
    job.writeCheckpoint(8);
    backdateFiles(root);
    runAndAssertUnchanged(root, "gc", job.directory(), "--yes")
        .assertError(3, "Nothing is deleted", metadata.toString());
    runAndAssertUnchanged(root, "prune", job.directory(), "--keep-last=1", "--yes")
        .assertError(3, metadata.toString());
    runAndAssertUnchanged(root, "savepoint", "-d", job.directory().resolve("chk-7"))
        .assertError(3, metadata.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"hdfs://", "hdfs://127.0.0.1:1", "s3://bucket"})
  void abortsDeletionOnReferenceToAnotherFileSystem(String other) throws IOException {
    Path second = job.writeSharedFile();
    job.withUri(other + job.directory()).writeCheckpoint(8, second);
    backdateFiles(root);
    runAndAssertUnchanged(root, "gc", root, "--yes").assertError(3, "cannot be matched", "--alias");
    assertThat(runGc(root, "--alias", other + "/")).containsExactly(orphan);
  }

  @Test
  void rescansReferencesBeforeDeleting() throws IOException {
    Path second = job.writeSharedFile();
    backdateFiles(root);
    try (var storage = new Storage(Map.of(), Map.of())) {
      DeletionOperation cleanup =
          DeleteOrphanFiles.plan(root.toString(), Instant.now(), DeletionOptions.NONE, storage);
      assertThat(cleanup.plan().getAllFiles()).hasSize(2);
      job.writeCheckpoint(8, second);
      Path unplanned = job.writeSharedFile();
      backdateFiles(root);
      assertThat(cleanup.apply(false, ProgressListener.NONE).getAllFiles()).hasSize(1);
      assertThat(List.of(second, unplanned)).allMatch(Files::exists);
      assertThat(orphan).doesNotExist();
    }
  }

  /// A background thread writes checkpoints continuously, and deletes each one after writing the
  /// next.
  @Test
  void retainsReferencedFileDuringConcurrentCheckpoints() throws Exception {
    backdateFiles(root);
    var stop = new AtomicBoolean();
    SyntheticJobDirectory stagingJob = SyntheticJobDirectory.create(root.resolve("drafts/job"));
    Callable<Long> checkpoints =
        () -> {
          long id = 7;
          for (; !stop.get(); id++) {
            Path stagedCheckpoint =
                stagingJob.writeCheckpoint(id + 1, List.of(job.createHandle(referencedFile)));
            Path next =
                Files.createDirectory(job.directory().resolve(stagedCheckpoint.getFileName()));
            Files.move(stagedCheckpoint.resolve("_metadata"), next.resolve("_metadata"));
            FileTreeUtils.deleteTree(job.directory().resolve("chk-" + id));
            FileTreeUtils.deleteTree(stagedCheckpoint);
          }
          return id;
        };
    var running = new java.util.concurrent.FutureTask<>(checkpoints);
    Thread.ofPlatform().start(running);
    try {
      for (int round = 0; round < 150; round++) {
        assertThat(CliResult.run("gc", job.directory()).out())
            .doesNotContain(referencedFile.toString());
      }
    } finally {
      stop.set(true);
    }
    assertThat(running.get()).isGreaterThan(7);
  }

  @Test
  void retainsPossiblyClaimedSavepointWithoutMetadata() throws IOException {
    Path savepoints = root.resolve("savepoints");
    Path claimed = writeDataFile(savepoints.resolve("savepoint-abcdef-000000000001"));
    Path failed = writeDataFile(savepoints.resolve("savepoint-abcdef-000000000002"));
    job.writeCheckpoint(8, List.of(SyntheticJobDirectory.createRelativeHandle(claimed)));
    assertThat(runGc(savepoints)).isEmpty();
    assertThat(CliResult.run("gc", savepoints).out()).contains("may have been claimed");
    assertThat(runGc(savepoints, "--search", root.resolve("checkpoints"))).containsExactly(failed);
  }
}
