package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The permissions of every output file are no wider than those of the source snapshot.
class OutputPermissionsTest {
  @TempDir Path directory;
  private Path snapshot;
  private Path outputDirectory;

  @BeforeEach
  void copySnapshot() throws IOException {
    snapshot =
        SnapshotFixtures.copySavepoint(
            SnapshotFixtures.getCartSnapshot("first/canonical"),
            directory.resolve("parent/snapshot"));
    outputDirectory = Files.createDirectory(directory.resolve("output"));
    setMode(snapshot.getParent(), "rwxr-xr-x");
    setMode(snapshot, "rwxr-xr-x");
    for (Path file : listFiles(snapshot)) {
      setMode(file, "rw-r--r--");
    }
  }

  /// `allowedMode` is the upper bound, which the umask can reduce.
  @ParameterizedTest
  @CsvSource({
    "_metadata, rw-r--r--, rwxrwxrwx",
    "_metadata, rw-------, rwx------",
    "DATA,      rw-r-----, rwxrwx---",
    "DATA,      rw----r--, rwx------",
    "..,        rwx------, rwx------"
  })
  void appliesSnapshotPermissionsToEveryOutput(String name, String mode, String allowedMode)
      throws IOException {
    Path dataFile =
        listFiles(snapshot).stream().filter(f -> !f.endsWith("_metadata")).findAny().orElseThrow();
    setMode(name.equals("DATA") ? dataFile : snapshot.resolve(name), mode);

    CliResult.run("copy", snapshot, outputDirectory.resolve("copy")).assertSuccess();
    CliResult.run("rewrite", snapshot, outputDirectory.resolve("rewrite")).assertSuccess();
    CliResult.run("dump", snapshot, "--state", "total", "-o", outputDirectory.resolve("rows.csv"))
        .assertSuccess();
    CliResult.run("dump", snapshot, "--state", "total", "-o", outputDirectory + "/parts/")
        .assertSuccess();
    CliResult.run("report", snapshot, "-o", outputDirectory.resolve("report.html")).assertSuccess();
    try (Snapshot opened = Snapshot.open(snapshot.toString())) {
      RewritePlan.of(opened, new Edits())
          .writeReferring(Location.parse(outputDirectory + "/mapped"));
    }

    String fileMode = limitMode(Files.createFile(directory.resolve("default")), allowedMode);
    String directoryMode = limitMode(outputDirectory, allowedMode);
    assertThat(listFiles(outputDirectory)).hasSize(6);
    for (Path output : listFiles(outputDirectory)) {
      assertThat(getModes(output))
          .as(output.toString())
          .containsOnly(
              Files.isDirectory(output)
                  ? new String[] {fileMode, directoryMode}
                  : new String[] {fileMode});
    }
  }

  @Test
  void restrictsPermissionsOfReplacedFile() throws IOException {
    setMode(snapshot.resolve("_metadata"), "rw-------");
    Path output = Files.createFile(outputDirectory.resolve("rows.jsonl"));
    setMode(output, "rw-rw-rw-");
    CliResult.run("dump", snapshot, "--state", "total", "-o", output).assertSuccess();
    assertThat(getModes(output)).containsOnly("rw-------");
  }

  @Test
  void ignoresPermissionsOfCommonParent() throws IOException {
    setMode(snapshot.getParent(), "rwx------");
    Path sibling = snapshot.resolveSibling("copy");
    CliResult.run("copy", snapshot, sibling).assertSuccess();
    assertThat(getModes(sibling.resolve("_metadata")))
        .isEqualTo(getModes(Files.createFile(directory.resolve("default"))));
  }

  @Test
  void appliesPermissionsOfSymbolicLinkTarget() throws IOException {
    setMode(snapshot.getParent(), "rwx------");
    Path link = Files.createSymbolicLink(directory.resolve("link"), snapshot);
    CliResult.run("rewrite", link, outputDirectory.resolve("rewrite")).assertSuccess();
    assertThat(getModes(outputDirectory.resolve("rewrite"))).containsOnly("rwx------", "rw-------");
  }

  /// The modes of `root` and of everything below it.
  static List<String> getModes(Path root) throws IOException {
    List<String> modes = new ArrayList<>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.toList()) {
        modes.add(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
      }
    }
    return modes;
  }

  private static String limitMode(Path path, String allowedMode) throws IOException {
    var permissions = Files.getPosixFilePermissions(path);
    permissions.retainAll(PosixFilePermissions.fromString(allowedMode));
    return PosixFilePermissions.toString(permissions);
  }

  private static void setMode(Path path, String mode) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  private static List<Path> listFiles(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.toList();
    }
  }
}
