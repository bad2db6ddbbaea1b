package io.stateward.cli;

import static io.stateward.cli.JobTestUtils.parseJobId;
import static io.stateward.cli.JobTestUtils.parseSavepointPath;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Tests deletions and upgrades on a session cluster whose REST responses are incomplete or stale.
@Timeout(300)
class UnknownJobStateTest {
  private static final String JOB = "source:S,uid keyed:A,uid,name";

  @TempDir Path root;
  @AutoClose MiniCluster flink;
  private String clusterFlag;

  @Test
  void rejectsDeletionWhileJobWaitsForSlots() throws Exception {
    startCluster("adaptive");
    String first = parseJobId(runJob(JOB, "run", "-d"));
    String older = parseSavepointPath(runCommand("savepoint", first, root.resolve("savepoints")));
    runCommand("savepoint", first, root.resolve("savepoints")).assertSuccess();
    String checkpoint = flink.triggerCheckpoint(JobID.fromHexString(first)).get();

    flink.terminateTaskManager(0).get();
    awaitStatus(first, JobStatus.CREATED);
    assertDeletionRejected(List.of("savepoint", "-d", checkpoint), first, "is CREATED");
    runCommand("cancel", first).assertSuccess();

    String second = parseJobId(runJob(JOB, "run", "-d", "--no-check", "-s", older));
    awaitStatus(second, JobStatus.CREATED);
    List<Object> prune = List.of("prune", root, "--keep-last=1", "--older-than=0s", "--yes");
    assertDeletionRejected(prune, second, "is CREATED");
    assertDeletionRejected(List.of("gc", root, "--older-than=0s", "--yes"), second, "is CREATED");
    assertDeletionRejected(List.of("savepoint", "-d", older), second, "is CREATED");

    flink.startTaskManager();
    awaitStatus(second, JobStatus.RUNNING);
    assertDeletionRejected(List.of("savepoint", "-d", older), second, "needs it for recovery");
  }

  @ParameterizedTest
  @ValueSource(strings = {"default", "adaptive"})
  void protectsOnlyRecoverySnapshotOfRunningJob(String scheduler) throws Exception {
    startCluster(scheduler);
    String job = parseJobId(runJob(JOB, "run", "-d"));
    String savepoint = parseSavepointPath(runCommand("savepoint", job, root));

    runCommand("savepoint", "-d", savepoint).assertSuccess();
    assertThat(FileTreeUtils.toPath(savepoint)).doesNotExist();

    // The command above has just cached statistics without this checkpoint.
    String checkpoint = flink.triggerCheckpoint(JobID.fromHexString(job)).get();
    assertDeletionRejected(List.of("savepoint", "-d", checkpoint), job, "needs it for recovery");
  }

  @Test
  void ignoresFixedJobIdOnUpgrade() throws Exception {
    startCluster("default");
    String old = new JobID().toHexString();
    String fixedId = "-D$internal.pipeline.job-id=" + old;
    assertThat(parseJobId(runJob(JOB, "run", "-d", fixedId))).isEqualTo(old);

    CliResult upgrade =
        runJob(JOB, "upgrade", old, "--no-check", "--savepoint-dir", root, fixedId).assertSuccess();

    assertThat(listRunningJobs()).containsExactly(parseJobId(upgrade)).doesNotContain(old);
    assertThat(upgrade.err()).contains("job-id is ignored").doesNotContain(fixedId);
  }

  @ParameterizedTest
  @ValueSource(strings = {"default", "adaptive"})
  void rollsBackJobThatFailsBeforeTaskCreation(String scheduler) throws Exception {
    startCluster(scheduler);
    String old = parseJobId(runJob(JOB, "run", "-d"));
    Path reports = RestoreTestUtils.createTempDirectory();
    Path jar = Path.of(new SpecJob(JOB).createSource(reports, reports).location());

    CliResult upgrade =
        runJob(
            JOB + " -Dpipeline.max-parallelism=7",
            "upgrade",
            old,
            "--no-check",
            "--savepoint-dir=" + root,
            "--rollback=" + jar,
            "--rollback-args=" + reports + " " + JOB);

    assertThat(listRunningJobs())
        .containsExactly(
            JobTestUtils.findFirstGroup(
                "Rolled back: job (\\w+)", upgrade.assertExitCode(3).err()));
  }

  private void startCluster(String scheduler) throws Exception {
    var configuration =
        Configuration.fromMap(
            Map.of(
                "jobmanager.scheduler", scheduler,
                "jobmanager.adaptive-scheduler.submission.resource-wait-timeout", "1 h",
                "rest.address", "127.0.0.1",
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0",
                "web.refresh-interval", "500 ms",
                "restart-strategy.type", "fixed-delay",
                "execution.checkpointing.dir", root.resolve("checkpoints").toUri().toString(),
                "execution.checkpointing.externalized-checkpoint-retention",
                    "RETAIN_ON_CANCELLATION"));
    flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(4)
                .build());
    flink.start();
    clusterFlag = "--jobmanager=127.0.0.1:" + flink.getRestAddress().get().getPort();
    JobTestUtils.waitUntil("the REST endpoint", () -> runCommand("list").exitCode() == 0);
  }

  private void assertDeletionRejected(List<Object> command, String... messageParts)
      throws IOException {
    Set<Path> filesBefore = FileTreeUtils.listFiles(root);
    runCommand(command.toArray()).assertError(3, messageParts);
    assertThat(FileTreeUtils.listFiles(root)).isEqualTo(filesBefore);
  }

  private void awaitStatus(String job, JobStatus expected) throws Exception {
    JobTestUtils.waitUntil(
        expected.name(), () -> flink.getJobStatus(JobID.fromHexString(job)).get() == expected);
  }

  private List<String> listRunningJobs() {
    return runCommand("list", "--json")
        .assertSuccess()
        .parseJson()
        .get("jobs")
        .findValuesAsString("id");
  }

  private CliResult runJob(String job, Object... command) throws IOException {
    Path reports = RestoreTestUtils.createTempDirectory();
    return runCommand(
        RestoreTestUtils.buildCommand(new SpecJob(job).createSource(reports, reports), command));
  }

  private CliResult runCommand(Object... command) {
    var arguments = new ArrayList<>(List.of(command));
    arguments.add(1, clusterFlag);
    return CliResult.runWithEnvironment(
        Map.of("STATEWARD_RUN_DIR", root.resolve("run").toString()), arguments.toArray());
  }
}
