package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.getCartSnapshot;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// A closed standard output or error changes neither what a command does nor its exit code.
@Timeout(300)
class ClosedOutputTest {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;

  /// Runs the command with both streams on a pipe that has no reader, and returns its exit code.
  private int runWithClosedPipe(Object... args) throws IOException {
    Pipe pipe = Pipe.open();
    pipe.source().close();
    try (OutputStream closed = Channels.newOutputStream(pipe.sink())) {
      return runWithStreams(closed, closed, args);
    }
  }

  private int runWithStreams(OutputStream out, OutputStream err, Object... args) {
    return Stateward.run(
        Arrays.stream(args).map(Object::toString).toList(), shell.environment(), out, err);
  }

  @Test
  void completesUpgrade() throws Exception {
    Path jar = JobTestUtils.getExamplePath("dedup.jar");
    String checkpoints = "-Dexecution.checkpointing.dir=" + directory.resolve("chk").toUri();
    String oldJob = JobTestUtils.parseJobId(shell.run("run", "-d", checkpoints, jar));

    assertThat(runWithClosedPipe("upgrade", oldJob, "--savepoint-dir", directory, checkpoints, jar))
        .isZero();

    String newJob =
        JobTestUtils.findFirstGroup(
            "(\\p{XDigit}{32})", shell.run("list", "-r").assertSuccess().out());
    assertThat(newJob).isNotEqualTo(oldJob);
    assertThat(runWithClosedPipe("cancel", newJob)).isZero();
    shell.awaitClusterShutdown();
  }

  @Test
  void preservesExitCodeOfDiff() throws IOException {
    Path first = getCartSnapshot("first/native");
    Path second = getCartSnapshot("second/native");

    assertThat(runWithClosedPipe("diff", "--rows", first, second)).isEqualTo(1);
    assertThat(runWithClosedPipe("diff", "--rows", "--json", first, second)).isEqualTo(1);
    assertThat(runWithClosedPipe("diff", "--rows", first, getCartSnapshot("first/canonical")))
        .isZero();
  }

  @Test
  void preservesExitCodesOfVerifyAndCheck() throws IOException {
    Path intact = getCartSnapshot("first/canonical");
    Path truncated = SnapshotFixtures.copySavepoint(intact, directory);
    try (Stream<Path> files = Files.list(truncated)) {
      Files.write(
          files.filter(file -> !file.endsWith("_metadata")).findAny().orElseThrow(), new byte[1]);
    }

    assertThat(runWithClosedPipe("verify", intact)).isZero();
    assertThat(runWithClosedPipe("verify", truncated)).isEqualTo(1);
    assertThat(runWithClosedPipe("check", intact, JobTestUtils.getExamplePath("dedup.jar")))
        .isEqualTo(1);
  }

  @Test
  void completesRewrite() throws IOException {
    Path output = directory.resolve("output");

    assertThat(runWithClosedPipe("rewrite", getCartSnapshot("first/native"), output)).isZero();

    shell.run("diff", "--rows", getCartSnapshot("first/native"), output).assertSuccess();
  }

  @Test
  void stopsDumpAndQueryWithoutError() throws IOException {
    Path snapshot = getCartSnapshot("first/canonical");
    for (String format : List.of("jsonl", "csv")) {
      assertThat(runWithClosedPipe("dump", snapshot, "--state", "total", "--format", format))
          .isZero();
      assertThat(runWithClosedPipe("query", snapshot, "--format", format, "SELECT * FROM total"))
          .isZero();
    }
  }

  @Test
  void cancelsUnboundedSelectAndContinuesScript() throws IOException {
    Path output = directory.resolve("output");
    Path script =
        Files.writeString(
            directory.resolve("job.sql"),
            """
            CREATE TABLE endless (id INT) WITH ('connector' = 'datagen');
            CREATE TABLE output (id INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s');
            SHOW TABLES;
            SELECT * FROM endless;
            INSERT INTO output VALUES (1), (2);
            """
                .formatted(output.toUri()));

    assertThat(runWithClosedPipe("run", "-t", "local", script)).isZero();

    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(output)) {
      for (Path file : files.toList()) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    assertThat(lines).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void reportsFullDiskAfterCommandCompletes() throws IOException {
    OutputStream fullDisk =
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            write(new byte[1], 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            throw new IOException("No space left on device");
          }
        };
    var err = new ByteArrayOutputStream();
    Path first = getCartSnapshot("first/native");
    Path copy = directory.resolve("copy");

    assertThat(runWithStreams(fullDisk, err, "copy", first, copy)).isEqualTo(3);
    assertThat(err.toString(UTF_8)).contains("cannot write to standard output: No space left");
    shell.run("verify", copy).assertSuccess();
    assertThat(runWithStreams(fullDisk, err, "dump", first, "--state", "total")).isEqualTo(3);
    assertThat(
            runWithStreams(
                fullDisk, err, "diff", "--rows", first, getCartSnapshot("second/native")))
        .isEqualTo(1);
  }
}
