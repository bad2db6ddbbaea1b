package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.temporary.TemporaryName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/// `rewrite` replaces an existing directory only if it holds the incomplete output of a terminated
/// process.
@EnabledOnOs(OS.LINUX)
class AbandonedRewriteTest {
  private final Path snapshot = SnapshotFixtures.getCartSnapshot("first/canonical");

  @TempDir Path output;
  private Path dataFile;

  @BeforeEach
  void createDataFile() throws IOException {
    dataFile = Files.createFile(output.resolve(UUID.randomUUID().toString()));
  }

  @Test
  void replacesOutputOfTerminatedProcess() throws IOException {
    Path marker = createMarker(Integer.MAX_VALUE);
    CliResult.run("rewrite", snapshot, output, "--dry-run").assertSuccess();
    assertThat(dataFile).exists();

    CliResult.run("rewrite", snapshot, output).assertSuccess();
    assertThat(dataFile).doesNotExist();
    assertThat(marker).doesNotExist();
    assertThat(output).isDirectoryNotContaining("glob:**/.*");
    CliResult.run("diff", "--rows", snapshot, output).assertSuccess();
  }

  @Test
  void keepsOutputOfRunningProcess() throws IOException {
    createMarker(ProcessHandle.current().pid());
    CliResult.run("rewrite", snapshot, output).assertError(3, "already exists");
    assertThat(dataFile).exists();
  }

  @Test
  void keepsDirectoryWithUnrelatedFile() throws IOException {
    createMarker(Integer.MAX_VALUE);
    Files.createFile(output.resolve("_metadata"));
    CliResult.run("rewrite", snapshot, output).assertError(3, "already exists");
    assertThat(dataFile).exists();
  }

  private Path createMarker(long pid) throws IOException {
    String name = TemporaryName.generate();
    return Files.createFile(
        output.resolve(name.replaceFirst("(\\.stateward-\\w+)-\\d+", "$1-" + pid)));
  }
}
