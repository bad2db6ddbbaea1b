package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LocalSnapshotTest extends SnapshotContract {
  @Override
  String copyToFileSystem(Path directory) throws IOException {
    Path copy = Files.createTempDirectory(temporary, "a b%20ü").resolve(directory.getFileName());
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.toList()) {
        Files.copy(file, copy.resolve(directory.relativize(file)).normalize());
      }
    }
    return copy.toString();
  }

  @Override
  Map<String, String> getEnvironment() {
    return Map.of();
  }

  @Test
  void modifiesNoFileWhenReading() throws IOException {
    Path copy = copyOf(SnapshotFormatFixture.NATIVE);
    List<String> before = listFileAttributes(copy);
    runCommand("inspect", "--scan", copy).assertSuccess();
    runCommand("verify", copy).assertSuccess();
    assertThat(listFileAttributes(copy)).isEqualTo(before);
  }

  @Test
  void reportsMovedCheckpoint() throws IOException {
    Path job = SnapshotFormatFixture.INCREMENTAL.getPath().getParent();
    Path moved =
        Files.move(job, job.resolveSibling("moved"))
            .resolve(SnapshotFormatFixture.INCREMENTAL.getPath().getFileName());
    try {
      assertThat(runCommand("verify", moved).assertExitCode(1).out())
          .contains("This checkpoint was moved");
      assertThat(runCommand("inspect", "--scan", moved).assertExitCode(1).out()).contains("orders");
    } finally {
      Files.move(moved.getParent(), job);
    }
  }

  private static List<String> listFileAttributes(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .map(file -> file + " " + file.toFile().length() + " " + file.toFile().lastModified())
          .sorted()
          .toList();
    }
  }
}
