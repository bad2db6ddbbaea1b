package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.Hdfs;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Runs [HdfsEndToEndScenario] and a SQL script on a standalone cluster through `bin/stateward`,
/// whose class path has only the minimal HDFS client. `LauncherIT` and `ArchiveIT` run the scenario
/// on the embedded Flink.
@Timeout(400)
class HdfsEndToEndIT {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;
  private LauncherProcess stateward;

  @BeforeEach
  void createLauncher() {
    stateward = LauncherProcess.of(temp, shell).withEnvironment(Hdfs.getShared().getEnvironment());
  }

  @Test
  void runsScenarioOnStandaloneCluster() throws Exception {
    StandaloneFlink flink = SharedCluster.get();
    String clusterFlag = "--jobmanager=" + flink.getAddress();
    String job = HdfsEndToEndScenario.run(stateward, clusterFlag);

    stateward.run("cancel", clusterFlag, job).assertError(3, "has already ended", "FINISHED");
    stateward
        .run("savepoint", clusterFlag, "0".repeat(32))
        .assertError(3, "no job 0000", flink.getAddress());
    assertThat(stateward.run("list", "-a", clusterFlag).assertSuccess().out())
        .contains(job + " : Deduplicate orders");
  }

  @Test
  void cancelsSqlJobOnAttachedExit() throws Exception {
    String clusterFlag = "--jobmanager=" + SharedCluster.get().getAddress();
    LauncherProcess.Invocation run =
        stateward.start(
            "run",
            clusterFlag,
            "-sae",
            Hdfs.getShared().upload(JobTestUtils.getExamplePath("dedup.sql")));
    JobTestUtils.waitUntil(
        "job submission", () -> run.readOutput().contains("JobID") || !run.process().isAlive());
    String job = JobTestUtils.findFirstGroup("JobID (\\w+)", run.readOutput());
    assertThat(shell.run("checkpoint", clusterFlag, job).assertSuccess().out())
        .contains("completed");
    run.process().destroy();
    run.awaitExit();
    JobTestUtils.waitUntil(
        "job termination",
        () -> !shell.run("list", clusterFlag).assertSuccess().out().contains(job));
  }
}
