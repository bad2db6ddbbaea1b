package io.stateward.cli;

import static io.stateward.cli.FileTreeUtils.runAndAssertUnchanged;
import static io.stateward.cli.FileTreeUtils.runAndListDeleted;
import static io.stateward.testdata.history.SyntheticJobDirectory.writeDataFile;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeleteSnapshotRulesTest {
  @TempDir Path root;
  private SyntheticJobDirectory job;
  private Path checkpoint;

  @BeforeEach
  void createJobDirectory() throws IOException {
    job = SyntheticJobDirectory.create(root.resolve("checkpoints/job"));
    checkpoint = job.writeCheckpoint(1, job.writeSharedFile());
  }

  @Test
  void deletesRecentCheckpointAndKeepsSharedAndUnrelatedFiles() throws IOException {
    Set<Path> exclusiveFiles = FileTreeUtils.listFiles(checkpoint);
    Files.writeString(checkpoint.resolve("notes.txt"), "mine");
    assertThat(runAndListDeleted(root, "savepoint", "-d", checkpoint.resolve("_metadata")))
        .isEqualTo(exclusiveFiles);
  }

  @Test
  void deletesCopyAndOriginalIndependently() throws IOException {
    Path manualCopy = FileTreeUtils.copyTree(checkpoint, root.resolve("checkpoints/chk-1"));
    Path copy = root.resolve("checkpoints/copy");
    CliResult.run("copy", checkpoint, copy).assertSuccess();
    CliResult.run("copy", checkpoint, root.resolve("checkpoints/last")).assertSuccess();
    for (Path snapshot : List.of(copy, manualCopy, checkpoint)) {
      Set<Path> exclusiveFiles = FileTreeUtils.listFiles(snapshot);
      assertThat(runAndListDeleted(root, "savepoint", "-d", snapshot, "--search", root))
          .isEqualTo(exclusiveFiles);
      assertThat(snapshot).doesNotExist();
    }
  }

  @Test
  void deletesNativeSavepointOnlyIfUnreferenced() throws IOException {
    Path table = writeDataFile(root.resolve("savepoint-abcdef-000000000001"));
    Path savepoint = SyntheticJobDirectory.writeSavepoint(table.getParent(), 2, table);
    Path referencingCheckpoint =
        job.writeCheckpoint(3, List.of(SyntheticJobDirectory.createRelativeHandle(table)));
    String configured = "-Dexecution.checkpointing.dir=" + root.resolve("checkpoints");

    runAndAssertUnchanged(root, "savepoint", "-d", savepoint)
        .assertError(3, "claim mode", "--search");
    runAndAssertUnchanged(root, "savepoint", "-d", savepoint, configured + "-typo")
        .assertError(3, "claim mode");
    runAndAssertUnchanged(root, "savepoint", "-d", savepoint, configured)
        .assertError(3, referencingCheckpoint + " still uses");
    CliResult.run("savepoint", "-d", referencingCheckpoint).assertSuccess();
    assertThat(runAndListDeleted(root, "savepoint", "-d", savepoint, configured)).hasSize(3);
  }

  @Test
  void rejectsPathThatIsNotSnapshotDirectory() throws IOException {
    Path link = Files.createSymbolicLink(root.resolve("latest"), checkpoint);
    Path renamed = Files.copy(checkpoint.resolve("_metadata"), checkpoint.resolve("backup"));
    runAndAssertUnchanged(root, "savepoint", "-d", link).assertError(3, "is a link");
    runAndAssertUnchanged(root, "savepoint", "-d", renamed).assertError(3, "not its _metadata");
    runAndAssertUnchanged(root, "savepoint", "-d", job.directory()).assertError(3, "no _metadata");
  }
}
