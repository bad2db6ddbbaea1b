package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.cli.RestoreTestUtils.SavedJob;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Claim mode is accepted only if the job's checkpoints are retained after the job terminates.
@Timeout(180)
class ClaimModeTest {
  private static final String JOB = "source:S,uid keyed:A,uid";
  private static final String DIRECTORY = "execution.checkpointing.dir";
  private static final String RETENTION =
      "execution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION";

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;
  private Path savepoint;
  private Set<Path> savepointFiles;

  @BeforeEach
  void copySavepoint() throws Exception {
    SavedJob saved = RestoreTestUtils.takeSavepoint(new SpecJob(JOB));
    savepoint = temp.resolve("savepoint");
    CliResult.run("copy", saved.savepoint(), savepoint).assertSuccess();
    savepointFiles = FileTreeUtils.listFiles(savepoint);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--claimMode claim",
        "--claimMode claim --no-check",
        "--restoreMode legacy --no-check",
        "-Dexecution.state-recovery.claim-mode=CLAIM --no-check",
        "-Dexecution.savepoint-restore-mode=CLAIM --no-check",
        "--claimMode claim --no-check -D" + RETENTION
      })
  void rejectsAClaimWithoutACheckpointDirectory(String flags) throws Exception {
    assertRejected(restoreJob(JOB, flags.split(" ", -1)), DIRECTORY);
  }

  @Test
  void rejectsAClaimInTheConfigurationFile() throws Exception {
    Files.writeString(temp.resolve("config.yaml"), "execution.state-recovery.claim-mode: CLAIM");
    var environment = new HashMap<>(shell.environment());
    environment.put("FLINK_CONF_DIR", temp.toString());
    var source = new SpecJob(JOB).createSource(temp, temp);

    assertRejected(
        CliResult.runWithEnvironment(
            environment,
            RestoreTestUtils.buildCommand(source, "run", "--no-check", "-s", savepoint)),
        DIRECTORY);
  }

  @Test
  void rejectsAClaimThatTheProgramSets() throws Exception {
    String settings =
        " -Dexecution.state-recovery.claim-mode=CLAIM -Dexecution.state-recovery.path=" + savepoint;
    var source = new SpecJob(JOB + settings).createSource(temp, temp);

    assertRejected(
        shell.run(RestoreTestUtils.buildCommand(source, "run", "-d", "--no-check")), DIRECTORY);
  }

  @Test
  void rejectsAClaimThatAScriptSets() throws Exception {
    Path script =
        Files.writeString(
            temp.resolve("claim.sql"),
            """
            SET 'execution.state-recovery.path' = '%s';
            SET 'execution.state-recovery.claim-mode' = 'CLAIM';
            CREATE TABLE discarded (id INT) WITH ('connector' = 'blackhole');
            INSERT INTO discarded VALUES (1);
            """
                .formatted(savepoint));

    assertRejected(shell.run("run", "-n", "--no-check", script), DIRECTORY);
  }

  @Test
  void rejectsAClaimIfCancellationDeletesTheCheckpoints() throws Exception {
    String directory = "-D" + DIRECTORY + "=" + temp.resolve("checkpoints").toUri();

    assertRejected(restoreJob(JOB, "-cm", "claim", "--no-check", directory), "Set " + RETENTION);
  }

  @Test
  void rejectsAClaimOnAClusterWithoutACheckpointDirectory() throws Exception {
    try (var flink = IdleJobSnapshotter.startCluster()) {
      String cluster = "--jobmanager=" + FlinkClusterFixtures.awaitRestAddress(flink);

      assertRejected(restoreJob(JOB, "-cm", "claim", "--no-check", cluster), DIRECTORY);
      assertThat(flink.listJobs().get()).isEmpty();
    }
  }

  @Test
  void acceptsClaimIfProgramRetainsCheckpoints() throws Exception {
    Path checkpoints = temp.resolve("checkpoints");
    String settings = " -D" + RETENTION + " -D" + DIRECTORY + "=" + checkpoints.toUri();

    String job = JobTestUtils.parseJobId(restoreJob(JOB + settings, "-cm", "claim", "--no-check"));
    shell.run("checkpoint", job).assertSuccess();
    shell.run("cancel", job).assertSuccess();
    shell.awaitClusterShutdown();

    assertThat(savepoint.resolve("_metadata"))
        .as("_metadata of the claimed savepoint")
        .doesNotExist();
    assertThat(FileTreeUtils.listFiles(checkpoints))
        .filteredOn(file -> file.endsWith("_metadata"))
        .singleElement()
        .satisfies(metadata ->
            CliResult.run("verify", checkpoints.resolve(metadata).getParent()).assertSuccess());
  }

  private CliResult restoreJob(String job, String... flags) throws Exception {
    Object[] arguments =
        Stream.concat(Stream.of("run", "-d", "-s", savepoint), Stream.of(flags)).toArray();
    return shell.run(
        RestoreTestUtils.buildCommand(new SpecJob(job).createSource(temp, temp), arguments));
  }

  private void assertRejected(CliResult run, String missingSetting) throws Exception {
    assertThat(run.assertExitCode(2).err()).contains("checkpoints are temporary", missingSetting);
    assertThat(shell.runDirectory()).isEmptyDirectory();
    assertThat(FileTreeUtils.listFiles(savepoint)).isEqualTo(savepointFiles);
  }
}
