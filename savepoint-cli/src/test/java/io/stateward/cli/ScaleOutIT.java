package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.batch.FlinkTaskRunner;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.JobController;
import io.stateward.flink.deploy.JobLauncher;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.inspect.Inspection;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.work.SnapshotOperation;
import io.stateward.savepoint.work.TaskRunner;
import io.stateward.testdata.cluster.Hdfs;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Snapshot commands give the same results on two TaskManager processes of unmodified Flink as in
/// the client process.
class ScaleOutIT {
  @TempDir static Path clusterDirectory;
  private static StandaloneFlink flink;

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;

  @BeforeAll
  static void startCluster() throws Exception {
    flink =
        StandaloneFlink.start(
            clusterDirectory,
            List.of(),
            Map.of(
                "heartbeat.interval",
                "500 ms",
                "heartbeat.timeout",
                "2 min",
                "taskmanager.load-balance.mode",
                "SLOTS"),
            Map.of());
    flink.addTaskManager();
  }

  @AfterAll
  static void stopCluster() {
    flink.close();
  }

  private static void awaitTwoTaskManagers() throws Exception {
    JobTestUtils.waitUntil(
        "two TaskManagers",
        () -> flink.getResponseBody("/overview").contains("\"taskmanagers\":2"));
  }

  private static Object[] appendClusterFlags(Object... arguments) {
    return Stream.concat(Stream.of(arguments), Stream.of("-m", flink.getAddress(), "-p", 3))
        .toArray();
  }

  @Test
  void runsScanAndTtlOnHdfs() throws Exception {
    awaitTwoTaskManagers();
    String snapshot = Hdfs.getShared().upload(SnapshotFixtures.getAllStateKindsSnapshot());
    Object[] scan = {"inspect", "--scan", "--json", snapshot};
    CliResult remote =
        LauncherProcess.of(directory, shell).run(appendClusterFlags(scan)).assertSuccess();
    assertThat(remote.err()).startsWith("Job has been submitted with JobID ");
    assertThat(remote.out()).isEqualTo(CliResult.run(scan).assertSuccess().out());
    Object[] ttl = {"ttl", "--json", "--ttl", "1h", "--at", SnapshotFixtures.END_TIME, snapshot};
    CliResult remoteTtl = CliResult.run(appendClusterFlags(ttl));
    assertThat(remoteTtl.out())
        .as(remoteTtl.err())
        .isEqualTo(CliResult.run(ttl).out())
        .contains("\"ages\"");
  }

  @Test
  void dumpsWithAndWithoutUserClasses() throws Exception {
    Path snapshot = SnapshotFixtures.getAllStateKindsSnapshot();
    Path file = directory.resolve("rows.csv");
    CliResult local =
        CliResult.run("dump", snapshot, "-o", directory.resolve("local.csv")).assertExitCode(1);
    assertThat(
            CliResult.run(appendClusterFlags("dump", snapshot, "-o", file)).assertExitCode(1).err())
        .endsWith(local.err());
    assertThat(file).hasSameBinaryContentAs(directory.resolve("local.csv"));

    Path parts = directory.resolve("parts");
    Object classes = AllStateKindsTest.getJobClassPath();
    CliResult.run(appendClusterFlags("dump", snapshot, "-o", parts + "/", "--classpath", classes))
        .assertSuccess();
    var joined = new StringBuilder();
    try (Stream<Path> files = Files.list(parts)) {
      for (Path part : files.sorted().toList()) {
        joined.append(Files.readString(part));
      }
    }
    assertThat(joined)
        .hasToString(CliResult.run("dump", snapshot, "--classpath", classes).assertSuccess().out());
    assertThat(directory.toFile().list()).containsOnly("local.csv", "rows.csv", "parts");
  }

  @Test
  void matchesLocalRewriteResultsAndErrors() {
    Path snapshot = SnapshotFixtures.getCartSnapshot("first/native");
    Path local = directory.resolve("local");
    Path remote = directory.resolve("remote");
    String where = "total=value % 3 = 0";
    CliResult expected =
        CliResult.run(
                "rewrite",
                "--json",
                snapshot,
                local,
                "--max-parallelism",
                720,
                "--delete-where",
                where)
            .assertSuccess();
    CliResult actual =
        CliResult.run(
                appendClusterFlags(
                    "rewrite",
                    "--json",
                    snapshot,
                    remote,
                    "--max-parallelism",
                    720,
                    "--delete-where",
                    where))
            .assertSuccess();
    assertThat(actual.parseJson().get("changes")).isEqualTo(expected.parseJson().get("changes"));
    assertSameSnapshot(local, remote);

    Path rejected = directory.resolve("refused");
    assertThat(
            CliResult.run(
                    appendClusterFlags(
                        "rewrite", snapshot, rejected, "--delete-where", "total=nonsense"))
                .assertExitCode(2)
                .err())
        .contains("error: The condition on cart/total failed");
    assertThat(rejected).doesNotExist();
  }

  @Test
  void recoversFromTaskManagerFailure() throws Exception {
    Path path = SnapshotFixtures.getCartSnapshot("first/canonical");
    Path local = directory.resolve("local");
    Path remote = directory.resolve("remote");
    try (Snapshot snapshot = Snapshot.open(path.toString())) {
      assertThat(scanStates(snapshot, createCrashingRunner("scan")))
          .isEqualTo(scanStates(snapshot, TaskRunner.LOCAL));
      flink.addTaskManager();

      RewritePlan plan = RewritePlan.of(snapshot, new Edits().deleteKey("user-7"));
      assertThat(writeSavepoint(plan.on(createCrashingRunner("rewrite")), remote))
          .isEqualTo(writeSavepoint(plan, local));
      flink.addTaskManager();
    }
    assertThat(directory.resolve("scan")).exists();
    assertThat(directory.resolve("rewrite")).exists();
    assertSameSnapshot(local, remote);
  }

  private static void assertSameSnapshot(Path local, Path remote) {
    assertThat(CliResult.run("dump", remote).assertSuccess().out())
        .isEqualTo(CliResult.run("dump", local).assertSuccess().out());
    assertThat(remote.toFile().list()).hasSameSizeAs(local.toFile().list());
    CliResult.run("verify", remote).assertSuccess();
  }

  private static List<String> writeSavepoint(RewritePlan plan, Path out) {
    return plan.write(Location.parse(out.toString()), UserClasses.NONE, ProgressListener.NONE);
  }

  private static List<Object> scanStates(Snapshot snapshot, TaskRunner runner) {
    List<Object> states = new ArrayList<>();
    Inspection.scan(snapshot, UserClasses.NONE, ProgressListener.NONE, runner)
        .scans()
        .forEach(scan -> states.addAll(scan.states()));
    return states;
  }

  /// Returns a cluster runner that halts one TaskManager JVM after the largest task has computed
  /// its result.
  private TaskRunner createCrashingRunner(String name) throws Exception {
    awaitTwoTaskManagers();
    String marker = directory.resolve(name).toString();
    Path classes = JobTestUtils.ROOT.resolve("savepoint-cli/target/test-classes");
    var settings = Configuration.fromMap(Map.of("pipeline.classpaths", classes.toUri().toString()));
    var cluster =
        new FlinkTaskRunner(
            name,
            DeploymentTarget.of(flink.getAddress(), settings, Map.of()),
            settings,
            4,
            new NoOpListener());
    return new TaskRunner() {
      @Override
      public <R extends Serializable> void run(
          Snapshot snapshot,
          UserClasses userClasses,
          SnapshotOperation<R> operation,
          ProgressListener progress,
          Consumer<R> results) {
        cluster.run(
            snapshot, userClasses, new CrashingOperation<>(operation, marker), progress, results);
      }
    };
  }

  private record CrashingOperation<R extends Serializable>(
      SnapshotOperation<R> operation, String marker) implements SnapshotOperation<R> {
    @Override
    public List<Task<R>> createTasks(Snapshot snapshot, UserClasses classes) {
      List<Task<R>> tasks = operation.createTasks(snapshot, classes);
      long largest = tasks.stream().mapToLong(Task::bytes).max().orElse(0);
      return tasks.stream()
          .map(task ->
              task.bytes() < largest
                  ? task
                  : new Task<>(largest, task.work().andThen(this::haltJvmOnce)))
          .toList();
    }

    private R haltJvmOnce(R result) {
      try {
        if (new File(marker).createNewFile()) {
          Runtime.getRuntime().halt(137);
        }
        return result;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final class NoOpListener implements JobLauncher.Listener {
    @Override
    public void onSubmitted(JobController job, Optional<Path> log) {}

    @Override
    public void onResultLine(String line) {}

    @Override
    public void onWarning(String message) {}
  }
}
