package io.stateward.cli;

import static io.stateward.cli.RunningSqlJob.dumpRows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.cli.options.SnapshotInput;
import io.stateward.cli.options.SnapshotSource;
import io.stateward.cli.output.CommandConsole;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;

/// The reading commands find the latest snapshot of a [RunningSqlJob], and survive its deletion.
class LatestSnapshotTest {
  @TempDir static Path directory;
  @AutoClose private static RunningSqlJob job;

  @TempDir Path temp;

  @BeforeAll
  static void startJob() throws Exception {
    job = new RunningSqlJob(directory);
  }

  @Test
  void readsLatestSnapshotOfJobOrDirectory() {
    List<JsonNode> expected = dumpRows(job.lastCheckpoint);

    assertThat(dumpRows(job.jobId, job.clusterFlag)).isEqualTo(expected);
    assertThat(dumpRows(directory.resolve("checkpoints"), "--latest")).isEqualTo(expected);
    CliResult.run("verify", job.clusterFlag, job.jobId).assertSuccess();
    CliResult.run("verify", job.clusterFlag, "0".repeat(32)).assertError(3, "no job");
    CliResult.run("verify", job.clusterFlag, job.savepoint).assertError(2, "require a job id");
  }

  @Test
  void movesToNextSnapshotAfterDeletion() throws Exception {
    Path first = FileTreeUtils.copyTree(job.savepoint, temp.resolve(job.savepoint.getFileName()));
    var err = new ByteArrayOutputStream();
    var rowCounts = new ArrayList<Integer>();

    ExitCode result =
        readLatest(
            err,
            source -> {
              Snapshot snapshot = source.getSnapshot();
              if (Files.exists(first)) {
                FileTreeUtils.copyTree(
                    job.laterSavepoint, temp.resolve(job.laterSavepoint.getFileName()));
                FileTreeUtils.deleteTree(first);
              }
              rowCounts.add(Rows.of(snapshot).stream(new Shortfall()).toList().size());
              return ExitCode.OK;
            },
            false);

    assertThat(result).isEqualTo(ExitCode.OK);
    assertThat(rowCounts).containsExactly(dumpRows(job.laterSavepoint).size());
    assertThat(err.toString(UTF_8)).contains("was deleted while it was being read");
  }

  @Test
  void reportsDeletionAfterPartialOutput() throws IOException {
    Path first = FileTreeUtils.copyTree(job.savepoint, temp.resolve(job.savepoint.getFileName()));

    assertThatThrownBy(() ->
            readLatest(
                OutputStream.nullOutputStream(),
                source -> {
                  Snapshot snapshot = source.getSnapshot();
                  FileTreeUtils.deleteTree(first);
                  return ExitCode.of(
                      Rows.of(snapshot).stream(new Shortfall()).findAny().isPresent());
                },
                true))
        .hasMessageContainingAll("was deleted", "the output is incomplete");
  }

  private ExitCode readLatest(
      OutputStream err, SnapshotInput.Reader<SnapshotSource> reader, boolean hasOutput)
      throws IOException, InterruptedException {
    var console = new CommandConsole(OutputStream.nullOutputStream(), err, false, false);
    if (hasOutput) {
      console.println("a row");
    }
    return CommandLine.populateCommand(new SnapshotInput.Local(), "--latest")
        .read(temp.toString(), new CommandContext(Map.of(), console), reader);
  }
}
