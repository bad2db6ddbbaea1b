package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/// Contract tests of `inspect`, `verify` and `rewrite` for every file system.
abstract class SnapshotContract {
  @TempDir Path temporary;

  /// Copies the local `directory` to the file system under test, and returns the path or URI of the
  /// copy.
  abstract String copyToFileSystem(Path directory) throws IOException;

  abstract Map<String, String> getEnvironment();

  final CliResult runCommand(Object... arguments) {
    return CliResult.runWithEnvironment(getEnvironment(), arguments);
  }

  /// Returns a local copy of `sample` that a test may corrupt.
  final Path copyOf(SnapshotFormatFixture sample) throws IOException {
    Path copy = Files.createTempDirectory(temporary, "copy");
    for (Path file : sample.listFiles()) {
      Files.copy(file, copy.resolve(file.getFileName()));
    }
    return copy;
  }

  @ParameterizedTest
  @EnumSource(names = {"CANONICAL", "NATIVE", "COMPRESSED", "HEAP"})
  void readsAMovedSavepoint(SnapshotFormatFixture sample) throws IOException {
    String snapshot = copyToFileSystem(sample.getPath());
    assertThat(
            runCommand("inspect", "--scan", "--json", snapshot)
                .assertSuccess()
                .parseJson()
                .get("operators"))
        .isEqualTo(
            CliResult.run("inspect", "--scan", "--json", sample.getPath())
                .assertSuccess()
                .parseJson()
                .get("operators"));
    assertThat(runCommand("verify", snapshot).assertSuccess().out()).contains("is whole");
  }

  @Test
  void acceptsDirectoryOrMetadataPath() throws IOException {
    String snapshot = copyToFileSystem(SnapshotFormatFixture.CANONICAL.getPath());
    String expected = runCommand("inspect", snapshot).assertSuccess().out();
    for (String path :
        List.of(snapshot + "/", snapshot + "/_metadata", Location.parse(snapshot).uri())) {
      assertThat(runCommand("inspect", path).assertSuccess().out()).isEqualTo(expected);
    }
  }

  @Test
  void rejectsPathThatIsNotSnapshot() throws IOException {
    Path parent = Files.createDirectories(temporary.resolve("savepoints/savepoint-1")).getParent();
    Files.writeString(parent.resolve("notes.txt"), "not a snapshot");
    String copiedParent = copyToFileSystem(parent);
    runCommand("inspect", copiedParent + "/missing").assertError(3, "missing does not exist");
    runCommand("inspect", copiedParent)
        .assertError(3, "has no _metadata", "savepoints/savepoint-1");
    runCommand("verify", copiedParent + "/notes.txt")
        .assertError(3, "is not a savepoint or a checkpoint");
  }

  @Test
  void reportsOffsetOfTruncatedMetadata() throws IOException {
    Path copy = copyOf(SnapshotFormatFixture.CANONICAL);
    byte[] metadata = Files.readAllBytes(copy.resolve("_metadata"));
    Files.write(copy.resolve("_metadata"), Arrays.copyOf(metadata, metadata.length - 1));
    String snapshot = copyToFileSystem(copy);
    runCommand("inspect", snapshot).assertError(1, "_metadata is corrupt at offset");
    assertThat(
            runCommand("verify", "--json", snapshot)
                .assertExitCode(1)
                .parseJson()
                .at("/faults/0/file")
                .asString())
        .endsWith("/_metadata");
  }

  @Test
  void reportsEveryMissingOrTruncatedFile() throws IOException {
    Path copy = copyOf(SnapshotFormatFixture.NATIVE);
    List<Path> data =
        SnapshotFormatFixture.NATIVE.listFiles().stream()
            .skip(1)
            .map(file -> copy.resolve(file.getFileName()))
            .filter(file -> file.toFile().length() > 3)
            .toList();
    Files.delete(data.getLast());
    Files.delete(data.get(1));
    Files.write(data.get(4), new byte[3]);
    assertThat(runCommand("verify", copyToFileSystem(copy)).assertExitCode(1).out())
        .contains(
            data.getLast().getFileName() + ": no such file",
            data.get(1).getFileName() + ": no such file")
        .contains(data.get(4).getFileName() + " is corrupt at offset 3: it has 3 bytes");
  }

  @Test
  void rewritesOnlyIntoNewDirectory() throws IOException {
    String snapshot = copyToFileSystem(SnapshotFormatFixture.NATIVE.getPath());
    String out = snapshot + "-rewritten/nested";
    assertThat(runCommand("rewrite", snapshot, out).assertSuccess().out())
        .startsWith("Savepoint completed. Path: ");
    runCommand("verify", out).assertSuccess();
    runCommand("diff", "--rows", snapshot, out).assertSuccess();
    runCommand("rewrite", snapshot, out).assertError(3, "already exists");
    runCommand("rewrite", snapshot, snapshot + "/inner").assertError(3, "is inside the snapshot");
  }

  @Test
  void deletesOutputOfFailedRewrite() throws IOException {
    Path copy = copyOf(SnapshotFormatFixture.COMPRESSED);
    Path largest =
        copy.resolve(
            Collections.max(
                    SnapshotFormatFixture.COMPRESSED.listFiles(),
                    Comparator.comparingLong(file -> file.toFile().length()))
                .getFileName());
    byte[] bytes = Files.readAllBytes(largest);
    bytes[bytes.length - 3] ^= 1;
    Files.write(largest, bytes);
    String snapshot = copyToFileSystem(copy);
    runCommand("rewrite", snapshot, snapshot + "-out").assertError(1, "Snappy frame");
    runCommand("inspect", snapshot + "-out").assertError(3, "does not exist");
  }
}
