package io.stateward.cli;

import static io.stateward.cli.FileTreeUtils.runAndAssertUnchanged;
import static io.stateward.testdata.history.SyntheticJobDirectory.backdateFiles;
import static io.stateward.testdata.history.SyntheticJobDirectory.writeDataFile;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.metadata.MetadataWriter;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// No deletion removes a file that a mapped snapshot refers to.
class SnapshotReferencesTest {
  @TempDir Path root;

  /// Creates a sibling directory of `original` whose `_metadata` references the original files by
  /// absolute path.
  private static Path writeMappedSnapshot(Path original, String name) throws IOException {
    Path mapped = Files.createDirectory(original.resolveSibling(name));
    writeAbsoluteMetadata(original, original, mapped);
    return mapped;
  }

  /// Writes the `_metadata` of `source` into `target`, with relative paths resolved against
  /// `dataDirectory`.
  static void writeAbsoluteMetadata(Path source, Path dataDirectory, Path target)
      throws IOException {
    UnaryOperator<StreamHandle> toAbsolute =
        stream ->
            stream instanceof StreamHandle.Relative(String path, long size)
                ? new StreamHandle.Absolute("file:" + dataDirectory.resolve(path), size)
                : stream;
    try (Snapshot snapshot = Snapshot.open(source.toString());
        OutputStream out = Files.newOutputStream(target.resolve("_metadata"))) {
      List<OperatorEntry> operators =
          snapshot.metadata().operators().stream()
              .map(operator ->
                  operator.withSubtasks(
                      operator.subtasks().stream().map(it -> it.mapStreams(toAbsolute)).toList()))
              .toList();
      MetadataWriter.write(snapshot.metadata().withOperators(operators), out);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"mapped-savepoint-abcdef-000000000001-123456", "renamed"})
  void deletesSavepointOnlyAfterMappedSibling(String name) throws IOException {
    Path savepoint =
        SyntheticJobDirectory.writeSavepoint(root.resolve("savepoint-abcdef-000000000001"), 1);
    Path mapped = writeMappedSnapshot(savepoint, name);

    runAndAssertUnchanged(root, "savepoint", "-d", savepoint)
        .assertError(3, mapped + " still uses its files");

    CliResult.run("savepoint", "-d", mapped).assertSuccess();
    CliResult.run("savepoint", "-d", savepoint).assertSuccess();
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void retainsFilesReferencedByMappedCheckpoint() throws IOException {
    SyntheticJobDirectory predecessor = SyntheticJobDirectory.create(root.resolve("predecessor"));
    Path inherited = predecessor.writeSharedFile();
    Path orphan = predecessor.writeSharedFile();
    Path checkpoint =
        SyntheticJobDirectory.create(root.resolve("job"))
            .writeCheckpoint(1, List.of(predecessor.createHandle(inherited)));
    Path mapped = writeMappedSnapshot(checkpoint, "mapped-chk-1-123456");

    runAndAssertUnchanged(root, "savepoint", "-d", checkpoint)
        .assertError(3, mapped + " still uses its files");

    Files.delete(checkpoint.resolve("_metadata"));
    backdateFiles(root);
    assertThat(FileTreeUtils.runAndListDeleted(root, "gc", predecessor.directory(), "--yes"))
        .containsExactly(orphan);
  }

  @Test
  void retainsFilesReferencedBySiblingDuringGc() throws IOException {
    Path savepoint =
        SyntheticJobDirectory.writeSavepoint(root.resolve("savepoints/savepoint-abcdef-01"), 1);
    writeMappedSnapshot(savepoint, "mapped-savepoint");
    Files.delete(savepoint.resolve("_metadata"));
    Path orphan = writeDataFile(savepoint);
    Path checkpoints = Files.createDirectory(root.resolve("checkpoints"));
    backdateFiles(root);

    assertThat(
            FileTreeUtils.runAndListDeleted(
                root, "gc", savepoint, "--yes", "--search", checkpoints))
        .containsExactly(orphan);
  }
}
