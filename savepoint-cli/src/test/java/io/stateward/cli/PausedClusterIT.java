package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.savepoint.ExternalProgramBuilder;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// Deletions while a JobManager process is paused, and after it resumes. The cluster is Flink 1.20,
/// whose job list can be cross-checked only with a metric.
@Timeout(300)
class PausedClusterIT {
  @TempDir Path temp;

  @Test
  void rejectsDeletionUntilClusterResponds() throws Exception {
    Path root = Files.createDirectory(temp.resolve("snapshots"));
    var settings =
        Map.of(
            "execution.checkpointing.dir", "file:" + root,
            "web.refresh-interval", "200 ms",
            "metrics.fetcher.update-interval", "500 ms",
            "heartbeat.timeout", "5 min");
    try (var flink =
        StandaloneFlink.start(
            Files.createDirectory(temp.resolve("cluster")),
            ExternalProgramBuilder.resolveClassPath("flink-1.20", temp),
            settings,
            Map.of())) {
      String cluster = "--jobmanager=" + flink.getAddress();
      Path reports = RestoreTestUtils.createTempDirectory();
      var source = new SpecJob("source:S,uid keyed:A,uid").createSource(reports, reports);
      String job =
          JobTestUtils.parseJobId(
              runCommand(RestoreTestUtils.buildCommand(source, "run", cluster, "-d")));
      runCommand("checkpoint", cluster, job).assertSuccess();
      String savepoint =
          JobTestUtils.parseSavepointPath(runCommand("savepoint", cluster, job, root));
      Path checkpoint = root.resolve(job).resolve("chk-1");
      Set<Path> filesBefore = FileTreeUtils.listFiles(root);

      sendSignal("STOP", flink.getJobManagerPid());
      List<Callable<CliResult>> deletions =
          List.of(
              () -> runCommand("savepoint", "-d", checkpoint, cluster),
              () -> runCommand("gc", root, "--older-than=0s", "--yes", cluster),
              () ->
                  runCommand("prune", root, "--keep-last=0", "--older-than=0s", "--yes", cluster));
      try (var executor = Executors.newCachedThreadPool()) {
        for (Future<CliResult> deletion : executor.invokeAll(deletions)) {
          deletion.get().assertError(3, "Nothing is deleted", "no response", "-t local");
        }
      }
      sendSignal("CONT", flink.getJobManagerPid());

      runCommand("savepoint", "-d", checkpoint, cluster)
          .assertError(3, job, "needs it for recovery");
      assertThat(FileTreeUtils.listFiles(root)).isEqualTo(filesBefore);
      runCommand("savepoint", "-d", savepoint, cluster).assertSuccess();
      assertThat(FileTreeUtils.toPath(savepoint)).doesNotExist();
    }
  }

  private static void sendSignal(String signal, long pid) throws Exception {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid).start().waitFor())
        .isZero();
  }

  private CliResult runCommand(Object... arguments) {
    return CliResult.runWithEnvironment(
        Map.of("STATEWARD_RUN_DIR", temp.resolve("run").toString()), arguments);
  }
}
