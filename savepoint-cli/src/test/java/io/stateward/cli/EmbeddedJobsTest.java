package io.stateward.cli;

import static io.stateward.cli.JobTestUtils.parseJobId;
import static io.stateward.cli.JobTestUtils.parseSavepointPath;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.jobs.EchoJob;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "reads /proc")
@Timeout(180)
class EmbeddedJobsTest {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @Test
  void runsAllDemoSteps() throws Exception {
    assertThat(shell.run("demo", temp).assertSuccess().out())
        .containsSubsequence(
            "$ stateward run -d",
            "It emitted 1000 orders.",
            "$ stateward savepoint",
            "$ stateward inspect",
            "seen",
            "$ stateward stop",
            "nothing was submitted",
            "Dropping the state of count (Count orders): total",
            "The restored job emitted 10 orders. Orders emitted again: 0.");
    JobTestUtils.waitUntil(
        "shutdown of the demo's clusters",
        () -> JobTestUtils.listClusterProcesses(temp.resolve("flink")).isEmpty());
    shell.run("demo", temp).assertError(2, "not an empty directory");
  }

  @Test
  void controlsDetachedJobAndStopsClusterOnCancel() throws Exception {
    String job =
        parseJobId(
            shell.run(
                "run",
                "-d",
                "-Drest.bind-address=0.0.0.0",
                "-t",
                "local",
                JobTestUtils.getExamplePath("dedup.jar")));
    assertThat(
            ListeningSockets.listAddresses(
                JobTestUtils.listClusterProcesses(shell.runDirectory()).getFirst()))
        .isNotEmpty()
        .allMatch(address -> address.matches("(0000000000000000FFFF0000)?0100007F:.*"));
    assertThat(shell.run("list").assertSuccess().out())
        .contains(job + " : Deduplicate orders (RUNNING)");
    assertThat(shell.run("checkpoint", job).assertSuccess().out())
        .startsWith("Checkpoint 1 for job " + job);

    shell.run("savepoint", job).assertError(3, "no directory for the savepoint");
    String noNameNode = "hdfs://127.0.0.1:" + StandaloneFlink.findFreePort() + "/savepoints";
    shell.run("stop", job, "-p", noNameNode).assertError(3, "savepoint of job " + job, "refused");
    String path =
        shell
            .run("trigger", job, temp, "-type", "native", "--json")
            .assertSuccess()
            .parseJson()
            .get("path")
            .asString();
    assertThat(shell.run("inspect", path, "--json").assertSuccess().out())
        .as("only the Stateward backend records the TTL")
        .contains("\"ttlMillis\": 3600000");

    assertThat(shell.run("cancel", "-s", temp, job).assertSuccess().out())
        .contains("Savepoint stored in file:");
    shell.awaitClusterShutdown();
    assertThat(shell.run("list", "--json").assertSuccess().parseJson().get("jobs")).isEmpty();
    assertThat(shell.runDirectory().resolve(job + ".log")).content().contains("order-0");
  }

  @Test
  void leavesNoProcessAfterFailedDetachedStart() throws Exception {
    String checkpoints = "hdfs://127.0.0.1:" + StandaloneFlink.findFreePort() + "/checkpoints";
    shell
        .run(
            "run",
            "-d",
            "-Dexecution.checkpointing.dir=" + checkpoints,
            "-Dexecution.checkpointing.interval=1s",
            JobTestUtils.getExamplePath("dedup.jar"))
        .assertError(3, "refused");
    assertThat(JobTestUtils.listClusterProcesses(shell.runDirectory())).isEmpty();
  }

  @Test
  void warnsAboutRestartsOfAttachedJob() throws Exception {
    Path echo = JobTestUtils.buildJar(EchoJob.class, temp);
    CliResult run =
        shell.run(
            "run",
            "-Drestart-strategy.type=fixed-delay",
            "-Drestart-strategy.fixed-delay.delay=3s",
            echo,
            "throw-in-job");
    assertThat(run.assertExitCode(3).err())
        .containsSubsequence("warning: job", "restarts after: ArithmeticException", "error: job");
  }

  @Test
  void requiresFlagToDropSqlAggregationState() throws Exception {
    var first =
        CompletableFuture.supplyAsync(
            () -> shell.run("run", JobTestUtils.getExamplePath("dedup.sql")));
    String path = parseSavepointPath(shell.run("stop", awaitJob(first), "-p", temp));
    first.get().assertSuccess();

    Path next = JobTestUtils.getExamplePath("dedup-v2.sql");
    CliResult rejected = shell.run("run", "-s", path, next).assertExitCode(1);
    assertThat(rejected.out()).isEmpty();
    assertThat(rejected.err())
        .contains("GroupAggregate", "accState", "bytes")
        .doesNotContain("Deduplicate");

    var second = CompletableFuture.supplyAsync(() -> shell.run("run", "-s", path, "-n", next));
    String job = awaitJob(second);
    shell.run("checkpoint", job).assertSuccess();
    assertThat(shell.run("cancel", job).assertSuccess().out())
        .isEqualTo("Cancelled job " + job + ".\n");
    assertThat(second.get().assertExitCode(3).err())
        .contains("warning: missing-uid", "was cancelled");
    assertThat(second.get().out().lines().filter(line -> line.startsWith("Dropping")))
        .singleElement()
        .asString()
        .contains("GroupAggregate");

    Path unrelatedFile = Files.createFile(temp.resolve("notes.txt"));
    assertThat(shell.run("savepoint", "-d", path).assertSuccess().out()).contains("disposed");
    assertThat(temp.toFile().listFiles()).containsExactly(unrelatedFile.toFile());
  }

  private String awaitJob(CompletableFuture<CliResult> run) throws Exception {
    JobTestUtils.waitUntil(
        "job status RUNNING", () -> run.isDone() || shell.run("list").out().contains("(RUNNING)"));
    assertThat(run).isNotDone();
    return shell.run("list", "--json").assertSuccess().parseJson().at("/jobs/0/id").asString();
  }
}
