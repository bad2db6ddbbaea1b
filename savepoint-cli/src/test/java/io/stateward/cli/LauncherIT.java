package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Runs `bin/stateward` of a fresh clone through symbolic links in another directory.
@Timeout(400)
class LauncherIT {
  @TempDir static Path temp;
  private static Path clone;
  private static Path link;
  private static List<CliResult> initialResults;

  @RegisterExtension final CliExtension shell = new CliExtension();
  private LauncherProcess stateward;

  @BeforeAll
  static void cloneAndLaunchConcurrently() throws Exception {
    clone = Checkout.cloneInto(temp.resolve("my clone"));
    Files.createSymbolicLink(temp.resolve("relative"), Path.of("my clone/bin/stateward"));
    link = Files.createSymbolicLink(temp.resolve("sw"), temp.resolve("relative"));
    var launcher = new LauncherProcess(link, temp, Map.of());
    initialResults =
        List.of(launcher.start("--version"), launcher.start("--version")).stream()
            .map(LauncherProcess.Invocation::awaitExit)
            .toList();
  }

  @BeforeEach
  void createLauncher() {
    stateward = new LauncherProcess(link, temp, shell.environment());
  }

  @Test
  void buildsOnlyOnFirstInvocation() throws IOException {
    assertThat(initialResults)
        .allSatisfy(call -> assertThat(call.assertSuccess().out()).matches("stateward [\\d.]+\n"));
    assertThat(initialResults).anyMatch(call -> call.err().contains("Building"));
    for (String jar : List.of("stateward-backend.jar", "stateward-backend-flink-1.20.jar")) {
      assertThat(clone.resolve("runtime/target/" + jar)).isNotEmptyFile();
      assertThat(clone.resolve("target/stateward/backend/" + jar)).isNotEmptyFile();
    }
    assertThat(stateward.run("--version").assertSuccess().err()).isEmpty();
    try (Stream<Path> jars = Files.list(clone.resolve("target/stateward/lib"))) {
      assertThat(jars.map(jar -> jar.getFileName().toString()))
          .noneMatch(jar -> jar.matches("(junit|assertj|jetty|rocksdbjni|.*test|.*minicluster).*"));
    }
  }

  @Test
  void runsDemo() {
    assertThat(stateward.run("demo").assertSuccess().out())
        .contains("nothing was submitted")
        .endsWith("The restored job emitted 10 orders. Orders emitted again: 0.\n");
  }

  @Test
  void runsHdfsScenarioOnEmbeddedCluster() throws Exception {
    HdfsEndToEndScenario.run(stateward, "--target=local");
    shell.awaitClusterShutdown();
  }

  @Test
  void startsInspectFromCacheWithoutFlinkOrHadoop() throws IOException {
    Path sample = clone.resolve("target/stateward/training/datastream");
    CliResult inspect =
        stateward
            .withEnvironment(Map.of("STATEWARD_OPTS", "-Xmx64m -Xlog:class+load:file=classes.log"))
            .run("inspect", sample);
    assertThat(inspect.assertSuccess().err()).isEmpty();
    assertThat(Files.readString(temp.resolve("classes.log")))
        .contains("io.stateward.cli.snapshot.InspectCommand source: shared objects file");
    assertThat(Files.readAllLines(temp.resolve("classes.log")))
        .noneMatch(
            line -> line.matches(".* org\\.apache\\.(hadoop|flink\\.runtime)\\..*source: file.*"));
  }

  /// The plan needs the instrumented planner, and the initial heap exceeds the child's maximum.
  @Test
  void migratesSqlStateFromCacheInBothProcesses() throws IOException {
    Path installation = clone.resolve("target/stateward");
    Path script = installation.resolve("examples/dedup.sql");
    Path widened =
        Files.writeString(
            temp.resolve("widened.sql"),
            Files.readString(script).replace("amount INT", "amount BIGINT"));
    Path logs = Files.createDirectory(temp.resolve("class-logs"));

    CliResult migrate =
        stateward
            .withEnvironment(
                Map.of("STATEWARD_OPTS", "-Xms1100m -Xlog:class+load:file=class-logs/%p.log"))
            .run(
                "migrate",
                "--allow-expired",
                "--snapshot-job",
                script,
                installation.resolve("training/sql"),
                temp.resolve("migrated"),
                widened);

    assertThat(migrate.assertSuccess().out()).contains("INT to BIGINT", "Savepoint completed");
    var loadedClasses = new StringBuilder();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(logs)) {
      for (Path file : files) {
        loadedClasses.append(Files.readString(file));
      }
    }
    assertThat(loadedClasses.toString().lines())
        .filteredOn(line -> line.matches(".*\\.(ProbeExecution|RelBuilder) source: .*"))
        .hasSize(3)
        .allMatch(line -> line.endsWith("shared objects file"));
    assertThat(Files.readAllLines(installation.resolve("job.aot.classes")))
        .contains("org.apache.calcite.tools.RelBuilder");
  }

  @Test
  void retainsJarsOfDetachedClusterOnRebuild() throws Exception {
    Path before = clone.resolve("target/stateward").toRealPath();
    String job =
        JobTestUtils.parseJobId(stateward.run("run", "-d", before.resolve("examples/dedup.jar")));
    Path source = clone.resolve("savepoint-cli/src/main/java/io/stateward/cli/ExitCode.java");
    Files.writeString(source, "\n", StandardOpenOption.APPEND);

    CliResult list = stateward.run("list").assertSuccess();
    assertThat(list.err()).contains("Building");
    assertThat(list.out()).contains(job);
    assertThat(clone.resolve("target/stateward").toRealPath()).isNotEqualTo(before);
    assertThat(before.resolve("lib")).isNotEmptyDirectory();
    assertThat(JobTestUtils.parseSavepointPath(stateward.run("stop", job, "-p", "save points é")))
        .startsWith("file:" + temp.toRealPath() + "/save points é/savepoint-");
    shell.awaitClusterShutdown();
  }
}
