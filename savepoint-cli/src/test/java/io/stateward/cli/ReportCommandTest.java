package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.KNOWN_TIMESTAMPS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportCommandTest {
  @TempDir Path directory;

  @Test
  void includesKeysOnlyWithKeysFlag() throws IOException {
    Path page = directory.resolve("report.html");

    CliResult.run("report", KNOWN_TIMESTAMPS, "-o", page, "-C", AllStateKindsTest.getJobClassPath())
        .assertSuccess();
    assertThat(Files.readString(page).contains("private-")).isFalse();

    CliResult.run(
            "report",
            KNOWN_TIMESTAMPS,
            "-o",
            page,
            "-C",
            AllStateKindsTest.getJobClassPath(),
            "--keys")
        .assertSuccess();
    assertThat(Files.readString(page).contains("private-")).isTrue();
  }

  @Test
  void listsUnreadState() throws IOException {
    Path page = directory.resolve("report.html");

    CliResult.run(
            "report", SnapshotFixtures.getAllStateKindsSnapshot("heap-inlined/native"), "-o", page)
        .assertExitCode(1);

    assertThat(Files.readString(page).contains("\"label\":\"Not read\"")).isTrue();
  }

  @Test
  void writesNoOutputOnError() {
    CliResult.run("report", KNOWN_TIMESTAMPS).assertError(2, "--output");
    CliResult.run("report", KNOWN_TIMESTAMPS, "-o", KNOWN_TIMESTAMPS.resolve("report.html"))
        .assertError(2, "inside the snapshot");
    CliResult.run("report", KNOWN_TIMESTAMPS, "-o", directory.resolve("report.html"), "--ttl", "x")
        .assertError(2, "--ttl");

    assertThat(directory).isEmptyDirectory();
  }
}
