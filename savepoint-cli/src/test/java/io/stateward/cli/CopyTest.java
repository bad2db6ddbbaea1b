package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CopyTest {
  @TempDir Path root;
  private SyntheticJobDirectory job;
  private Path table;
  private Path checkpoint;
  private Path out;

  @BeforeEach
  void createJobDirectory() throws IOException {
    job = SyntheticJobDirectory.create(root.resolve("old/job"));
    table = SyntheticJobDirectory.writeDataFile(job.directory().resolve("shared"), 2_500_000);
    checkpoint = job.writeCheckpoint(4, table, job.writeSharedFile());
    job.writeSharedFile();
    SyntheticJobDirectory.backdateFiles(root);
    out = root.resolve("new/copy");
  }

  @Test
  void createsSelfContainedCopyWithModificationTimes() throws IOException {
    assertThat(
            CliResult.run("copy", checkpoint, out, "--json")
                .assertSuccess()
                .parseJson()
                .get("files")
                .asInt())
        .isEqualTo(4);
    Path copied = out.resolve(table.getFileName());
    assertThat(copied).hasSameBinaryContentAs(table);
    assertThat(Files.getLastModifiedTime(copied)).isEqualTo(Files.getLastModifiedTime(table));
    assertThat(Files.getLastModifiedTime(out.resolve("_metadata")))
        .isEqualTo(Files.getLastModifiedTime(checkpoint.resolve("_metadata")));
    FileTreeUtils.deleteTree(job.directory());
    Path moved = Files.move(out, root.resolve("renamed"));
    assertThat(FileTreeUtils.getSnapshotStatuses(root))
        .isEqualTo(Map.of(moved.toString(), "complete"));
  }

  @Test
  void copiesSavepointByteForByte() throws IOException {
    Path sst = SyntheticJobDirectory.writeDataFile(root.resolve("savepoint"));
    CliResult.run("copy", SyntheticJobDirectory.writeSavepoint(sst.getParent(), 1, sst), out)
        .assertSuccess();
    for (Path file : FileTreeUtils.listFiles(sst.getParent())) {
      assertThat(out.resolve(file.getFileName())).hasSameBinaryContentAs(file);
    }
  }

  @Test
  void repairsMovedCheckpoint() throws IOException {
    Path moved = Files.move(root.resolve("old"), root.resolve("older")).resolve("job/chk-4");
    FileTreeUtils.runAndAssertUnchanged(root, "copy", moved, out)
        .assertError(
            3,
            "is missing",
            "--old-prefix " + job.directory() + " --new-prefix " + moved.getParent());
    CliResult.run("copy", moved, out, "--old-prefix", root + "/ol", "--new-prefix", root + "/olde")
        .assertError(3, "is missing");
    CliResult.run("copy", moved, out, "--old-prefix", root + "/old")
        .assertError(2, "must be used together");
    CliResult.run(
            "copy",
            moved,
            out,
            "--old-prefix",
            "file://" + root + "/old/",
            "--new-prefix",
            root + "/older")
        .assertSuccess();
    assertThat(FileTreeUtils.getSnapshotStatuses(out)).containsValue("complete");
  }

  @Test
  void repairsDownloadedCheckpointWithoutHdfs() throws IOException {
    Path downloaded = job.withUri("hdfs://127.0.0.1:1/flink/job").writeCheckpoint(5, table);
    CliResult.run(
            "copy", downloaded, out, "--old-prefix=/flink", "--new-prefix", root.resolve("old"))
        .assertSuccess();
    assertThat(out.resolve(table.getFileName())).hasSameBinaryContentAs(table);
  }

  @Test
  void rejectsExistingOrNestedOutput() throws IOException {
    Path other = job.writeCheckpoint(5);
    for (Path existing : List.of(other, table, job.directory())) {
      FileTreeUtils.runAndAssertUnchanged(root, "copy", checkpoint, existing)
          .assertError(3, "already exists");
    }
    Path link = Files.createSymbolicLink(root.resolve("link"), checkpoint);
    for (Path inside : List.of(checkpoint, checkpoint.resolve("a/b"), link.resolve("a"))) {
      FileTreeUtils.runAndAssertUnchanged(root, "copy", checkpoint, inside)
          .assertError(3, "inside it");
    }
  }

  @Test
  void resumesInterruptedCopyAfterGc() throws IOException {
    Path inLayout = job.directory().resolve("chk-99");
    CliResult.run("copy", checkpoint, inLayout).assertSuccess();
    Files.move(inLayout.resolve("_metadata"), inLayout.resolve("_metadata.copying"));
    Path partialFile = Files.write(inLayout.resolve(table.getFileName()), new byte[2_500_000]);
    assertThat(FileTreeUtils.runAndListDeleted(inLayout, "gc", root, "--yes")).isEmpty();
    assertThat(
            CliResult.run("copy", checkpoint, inLayout, "--json")
                .assertSuccess()
                .parseJson()
                .get("resumedFiles")
                .asInt())
        .isEqualTo(2);
    assertThat(partialFile).hasSameBinaryContentAs(table);
  }

  @Test
  void rejectsReferenceToUnrelatedFile() throws IOException {
    Path secret = Files.writeString(root.resolve("secret.txt"), "secret");
    Path forged =
        job.writeCheckpoint(
            5, List.of(SyntheticJobDirectory.createAbsoluteHandle("file:" + secret, 6)));
    FileTreeUtils.runAndAssertUnchanged(root, "copy", forged, out)
        .assertError(3, "secret.txt", "not named as Flink");
  }
}
