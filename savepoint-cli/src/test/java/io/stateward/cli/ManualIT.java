package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.Hdfs;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Runs the commands of each [ManualPage] in one `bash` process, which exits at the first failure.
///
/// Each page runs in a new directory with links to the checkout's `bin`, `examples` and `target`,
/// and has access to HDFS. It may use `$SNAPSHOT`, a savepoint of `dedup.jar` and the only entry of
/// `$SAVEPOINTS`, and `$JOB_ID`, the id of a running `dedup.jar` job.
@Timeout(400)
class ManualIT {
  @TempDir static Path shared;
  private static Path savepoint;

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;

  static List<ManualPage> listPagesWithCommands() throws IOException {
    return ManualPage.readAll().stream().filter(page -> !page.buildScript().isEmpty()).toList();
  }

  @ParameterizedTest
  @MethodSource("listPagesWithCommands")
  void runsPageCommands(ManualPage page) throws Exception {
    LauncherProcess stateward = LauncherProcess.of(directory, shell);
    for (String name : List.of("bin", "examples", "target")) {
      Files.createSymbolicLink(directory.resolve(name), JobTestUtils.ROOT.resolve(name));
    }
    String script = page.buildScript();
    Map<String, String> variables = new HashMap<>(Hdfs.getShared().getEnvironment());
    variables.put(
        "PATH",
        String.join(
            File.pathSeparator,
            JobTestUtils.ROOT.resolve("bin").toString(),
            System.getProperty("java.home") + "/bin",
            System.getenv("PATH")));
    if (readsUnsetVariable(script, "SNAPSHOT") || readsUnsetVariable(script, "SAVEPOINTS")) {
      Path savepointCopy =
          directory.resolve("savepoints").resolve(getSavepoint(stateward).getFileName());
      FileUtils.copyDirectory(savepoint.toFile(), savepointCopy.toFile());
      variables.put("SNAPSHOT", savepointCopy.toString());
      variables.put("SAVEPOINTS", savepointCopy.getParent().toString());
    }
    if (readsUnsetVariable(script, "JOB_ID")) {
      variables.put("JOB_ID", startJob(stateward));
    }

    CliResult run =
        new LauncherProcess(Path.of("bash"), directory, shell.environment())
            .withEnvironment(variables)
            .run("-euxo", "pipefail", "-c", script);

    assertThat(run.exitCode()).as("%s:%n%s%s", page, run.out(), run.err()).isZero();
  }

  /// Returns true if `script` reads `variable` before assigning it.
  private static boolean readsUnsetVariable(String script, String variable) {
    int firstReadIndex = script.indexOf("$" + variable);
    return firstReadIndex >= 0 && !script.substring(0, firstReadIndex).contains(variable + "=");
  }

  private Path getSavepoint(LauncherProcess stateward) throws Exception {
    if (savepoint == null) {
      CliResult stopped = stateward.run("stop", startJob(stateward), "-p", shared);
      savepoint = Path.of(URI.create(JobTestUtils.parseSavepointPath(stopped)));
      shell.awaitClusterShutdown();
    }
    return savepoint;
  }

  private String startJob(LauncherProcess stateward) throws Exception {
    String job =
        JobTestUtils.parseJobId(
            stateward.run("run", "-d", JobTestUtils.getExamplePath("dedup.jar")));
    Path log = shell.runDirectory().resolve(job + ".log");
    JobTestUtils.waitUntil(
        "order-12 in the job log", () -> Files.readString(log).contains("order-12"));
    return job;
  }
}
