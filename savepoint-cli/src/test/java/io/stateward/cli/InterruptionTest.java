package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.plugin.FaultInjectingFileSystem;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Uses [FaultInjectingFileSystem] to interrupt each command after every possible number of file
/// system mutations.
class InterruptionTest {
  @TempDir static Path plugins;
  @TempDir Path temp;
  private Path root;
  private SyntheticJobDirectory job;
  private Path original;

  @BeforeAll
  static void installPlugin() throws IOException {
    Path jar =
        JobTestUtils.buildJar(
            FaultInjectingFileSystem.class, Files.createDirectory(plugins.resolve("faulty")));
    try (var zip = java.nio.file.FileSystems.newFileSystem(jar)) {
      Path services = Files.createDirectories(zip.getPath("META-INF/services"));
      Files.writeString(
          services.resolve("org.apache.flink.core.fs.FileSystemFactory"),
          FaultInjectingFileSystem.Factory.class.getName());
    }
  }

  @BeforeEach
  void createJobDirectory() throws IOException {
    root = temp.resolve("root");
    job =
        SyntheticJobDirectory.create(root.resolve("job")).withUri(toPluginUri(root.resolve("job")));
    Path longLivedFile = job.writeSharedFile();
    Path shortLivedFile = job.writeSharedFile();
    job.writeCheckpoint(1, longLivedFile, shortLivedFile, job.writeSharedFile());
    job.writeCheckpoint(2, longLivedFile, shortLivedFile);
    job.writeCheckpoint(4, longLivedFile, job.writeSharedFile());
    job.writeSharedFile();
    SyntheticJobDirectory.writeDataFile(job.directory().resolve("chk-3"));
    SyntheticJobDirectory.backdateFiles(root);
    original = FileTreeUtils.copyTree(root, temp.resolve("original"));
  }

  private static String toPluginUri(Path path) {
    return "faulty://" + path;
  }

  private static CliResult runCommand(Object... args) {
    return CliResult.runWithEnvironment(Map.of("FLINK_PLUGINS_DIR", plugins.toString()), args);
  }

  private Set<Path> listAllPaths() throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.collect(Collectors.toSet());
    }
  }

  private void assertResumesAfterEveryMutation(int minMutationCount, Object... command)
      throws IOException {
    runCommand(command).assertSuccess();
    Set<Path> expectedPaths = listAllPaths();
    int mutationCount = 0;
    for (; ; mutationCount++) {
      FileTreeUtils.deleteTree(root);
      FileTreeUtils.copyTree(original, root);
      CliResult interrupted =
          runCommand(
              Stream.concat(Stream.of(command), Stream.of("-Dfaulty.mutations=" + mutationCount))
                  .toArray());
      if (interrupted.exitCode() == 0) {
        break;
      }
      interrupted.assertError(3, "injected I/O failure");
      assertThat(
              FileTreeUtils.getSnapshotStatuses(runCommand("ls", "--json", toPluginUri(root)))
                  .values())
          .as("after %d mutations", mutationCount)
          .isSubsetOf("complete", "unfinished");
      runCommand(command).assertSuccess();
      assertThat(listAllPaths()).as("after %d mutations", mutationCount).isEqualTo(expectedPaths);
    }
    assertThat(mutationCount).isGreaterThanOrEqualTo(minMutationCount);
  }

  @Test
  void resumesInterruptedPrune() throws IOException {
    assertResumesAfterEveryMutation(10, "prune", toPluginUri(root), "--keep-last=1", "--yes");
  }

  @Test
  void resumesInterruptedGc() throws IOException {
    assertResumesAfterEveryMutation(3, "gc", toPluginUri(root), "--yes");
  }

  @Test
  void resumesInterruptedCopy() throws IOException {
    assertResumesAfterEveryMutation(
        14, "copy", job.uri() + "/chk-4", toPluginUri(root.resolve("copy")));
  }

  @Test
  void resumesInterruptedSnapshotDeletion() {
    runCommand("savepoint", "-d", job.uri() + "/chk-1", "-Dfaulty.mutations=1")
        .assertError(3, "injected I/O failure");
    assertThat(job.directory().resolve("chk-1/_metadata")).doesNotExist();
    runCommand("savepoint", "-d", job.uri() + "/chk-1").assertSuccess();
    assertThat(job.directory().resolve("chk-1")).doesNotExist();
  }

  @Test
  void omitsMetadataIfCopyFailsVerification() {
    runCommand(
            "copy",
            job.uri() + "/chk-4",
            toPluginUri(root.resolve("copy")),
            "-Dfaulty.corrupt=true")
        .assertError(3, "failed verification: expected");
    assertThat(root.resolve("copy/_metadata")).doesNotExist();
  }

  @Test
  void abortsGcButContinuesLsOnListingError() throws IOException {
    Set<Path> before = listAllPaths();
    String failing = "-Dfaulty.unlistable=chk-4";
    runCommand("gc", toPluginUri(root), "--yes", failing)
        .assertError(3, "Nothing is deleted", "Cannot list", "chk-4");
    assertThat(listAllPaths()).isEqualTo(before);
    assertThat(runCommand("ls", toPluginUri(root), failing).assertError(3, "chk-4").out())
        .contains("chk-1", "chk-2");
  }

  @Test
  void reportsPluginDirectoryForUnknownScheme() {
    CliResult.run("ls", toPluginUri(root))
        .assertError(3, "no plugin provides the scheme 'faulty'", "FLINK_PLUGINS_DIR");
  }
}
