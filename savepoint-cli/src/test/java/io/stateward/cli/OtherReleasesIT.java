package io.stateward.cli;

import static io.stateward.cli.JobTestUtils.parseJobId;
import static io.stateward.cli.JobTestUtils.parseSavepointPath;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.cli.windowjob.WindowJob;
import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.backend.BackendJar;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.ProgramSource;
import io.stateward.manifest.JobManifest;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.check.SnapshotJob;
import io.stateward.savepoint.metadata.OperatorId;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Runs `savepoint`, `check`, `run -s` and `upgrade` on clusters of other Flink releases.
@Timeout(600)
class OtherReleasesIT {
  private static final SpecJob FIRST = new SpecJob("source:S,uid keyed:A,uid,name list:B,uid");
  private static final SpecJob SECOND = new SpecJob("source:S,uid keyed:A,uid=new,name");

  @TempDir Path temp;
  private Map<String, String> environment = Map.of();

  @ParameterizedTest
  @ValueSource(strings = {"1.20", "2.2"})
  void runsJobLifecycle(String release) throws Exception {
    Path flinkHome = FlinkClusterFixtures.installFlink(release, temp);
    String jarName = BackendJar.findForRelease(release).orElseThrow().getFileName();
    Files.copy(
        JobTestUtils.ROOT.resolve("runtime/target/" + jarName),
        flinkHome.resolve("lib/" + jarName));
    String classPath = flinkHome.resolve("lib/*").toString();
    var settings =
        Map.of("state.backend.type", "rocksdb", "execution.checkpointing.dir", "file:" + temp);
    try (var flink =
        StandaloneFlink.start(
            Files.createDirectory(temp.resolve("cluster")), classPath, settings, Map.of())) {
      String clusterFlag = "--jobmanager=" + flink.getAddress();
      Path reports = RestoreTestUtils.createTempDirectory();
      String first = parseJobId(run(FIRST, reports, "run", clusterFlag, "-d"));
      JobTestUtils.waitUntil("operator reports", () -> FIRST.hasReported(reports, false));
      assertThat(run("list", clusterFlag).assertSuccess().out())
          .contains(first + " : Configurable (RUNNING)");
      run("checkpoint", clusterFlag, first).assertSuccess();
      String nativeSavepoint =
          parseSavepointPath(run("savepoint", clusterFlag, first, temp, "--type", "native"));
      String finalSavepoint = parseSavepointPath(run("stop", clusterFlag, first, "-p", temp));

      checkWindowJob(clusterFlag, flinkHome);

      environment = Map.of("FLINK_HOME", flinkHome.toString());
      var renamed = new SpecJob(FIRST.spec().replace("A,", "A,state=other,"));
      assertThat(
              run(
                      renamed,
                      RestoreTestUtils.createTempDirectory(),
                      "check",
                      nativeSavepoint,
                      "--deep",
                      clusterFlag)
                  .assertExitCode(1)
                  .out())
          .contains("unused-state: A (A)", "1 error, 1 warning", "--snapshot-job");
      Path newerSavepoint = JobTestUtils.ROOT.resolve("savepoint-cli/src/main/training/datastream");
      String newerReport = run(FIRST, reports, "check", "--no-deep", newerSavepoint).out();
      assertThat(newerReport.contains("flink-version: "))
          .as(newerReport)
          .isEqualTo(release.equals("1.20"));
      assertThat(
              run(
                      SECOND,
                      RestoreTestUtils.createTempDirectory(),
                      "run",
                      clusterFlag,
                      "-s",
                      finalSavepoint,
                      "-n")
                  .assertExitCode(1)
                  .err())
          .contains("the job still has this operator, as new (A)");
      String second =
          parseJobId(
              restoreJob(
                  SECOND, "run", clusterFlag, "-d", "-s", finalSavepoint, "-n", "--map", "A=new"));

      environment = Map.of();
      CliResult upgraded =
          restoreJob(SECOND, "upgrade", second, clusterFlag, "--savepoint-dir", temp, "-p", 2);
      assertThat(upgraded.err()).contains("checked on Flink 2.3 and will run on " + release);
      run("cancel", clusterFlag, parseJobId(upgraded)).assertSuccess();

      switchBackends(clusterFlag, flinkHome, nativeSavepoint);
      assertThat(flink.getResponseBody("/jars")).contains("\"files\":[]");

      assertThat(JobManifestTest.readManifest(finalSavepoint).partial()).isTrue();
      requestDisposal(flink, finalSavepoint);
      JobTestUtils.waitUntil(
          "the disposal of the savepoint",
          () -> !Files.exists(Path.of(URI.create(finalSavepoint))));
    }
  }

  /// Moves a job from a savepoint of Flink's RocksDB backend to Stateward's and back. In between, a
  /// setting enables and disables a TTL, for which Flink 1.20 itself has no migration.
  private void switchBackends(String clusterFlag, Path flinkHome, String savepoint)
      throws Exception {
    environment = Map.of("FLINK_HOME", flinkHome.toString());
    String backend = "-Dstate.backend.type=" + StatewardBackendFactory.class.getName();
    String ttl = "-Dstate.backend.stateward.ttl.A/memory=1d";
    String jobId =
        parseJobId(restoreJob(FIRST, "run", clusterFlag, backend, ttl, "-d", "-s", savepoint));
    CliResult upgraded =
        restoreJob(FIRST, "upgrade", jobId, clusterFlag, backend, "--savepoint-dir", temp);
    assertThat(upgraded.err()).contains("loses its TTL");
    String statewardSavepoint =
        parseSavepointPath(
            run("stop", clusterFlag, parseJobId(upgraded), "-p", temp, "--type", "native"));
    jobId = parseJobId(restoreJob(FIRST, "run", clusterFlag, "-d", "-s", statewardSavepoint));
    run("cancel", clusterFlag, jobId).assertSuccess();
    environment = Map.of();
  }

  /// The manifest of a job on `flinkHome` is comparable with that of a job on the bundled Flink.
  private void checkWindowJob(String clusterFlag, Path flinkHome) throws Exception {
    Path jar = JobTestUtils.buildJar(WindowJob.class, temp);
    String jobId = parseJobId(run("run", clusterFlag, "-d", jar, "tumbling", temp));
    JobManifestTest.supplyInput(temp, "1\n");
    String savepoint = parseSavepointPath(run("stop", clusterFlag, jobId, "-p", temp));

    assertThat(run("check", "--no-deep", savepoint, jar, "session", temp).assertExitCode(1).out())
        .contains("was TumblingEventTimeWindows(60000) and is now EventTimeSessionWindows(60000)");
    var oldJob =
        new SnapshotJob(
            new ProgramSource(
                jar.toString(), null, List.of("tumbling", temp.toString()), List.of()),
            new Configuration(),
            FlinkHome.findDifferentRelease(Map.of("FLINK_HOME", flinkHome.toString())));
    try (Snapshot snapshot = Snapshot.open(savepoint)) {
      JobManifest manifest = oldJob.attachManifest(snapshot).findManifest().orElseThrow();
      assertThat(
              manifest
                  .findOperator(OperatorId.ofUid("window").toString())
                  .orElseThrow()
                  .properties())
          .containsEntry("window", "TumblingEventTimeWindows(size 1 min)")
          .containsEntry("aggregation", "sum(f1)")
          .containsEntry("key of Tuple2(f0, f1)", "f0");
    }
    assertThat(
            run(
                    "check",
                    "--no-deep",
                    "--snapshot-job",
                    jar,
                    "--snapshot-job-args",
                    "tumbling " + temp,
                    "--snapshot-flink-home",
                    flinkHome,
                    savepoint,
                    jar,
                    "tumbling",
                    temp)
                .assertSuccess()
                .out())
        .doesNotContain("job manifest");
  }

  /// Makes the cluster itself delete the savepoint at `path`.
  private static void requestDisposal(StandaloneFlink flink, String path) throws Exception {
    try (var client = HttpClient.newHttpClient()) {
      var request =
          HttpRequest.newBuilder(URI.create("http://" + flink.getAddress() + "/savepoint-disposal"))
              .POST(HttpRequest.BodyPublishers.ofString("{\"savepoint-path\": \"" + path + "\"}"))
              .build();
      assertThat(client.send(request, HttpResponse.BodyHandlers.ofString()).body())
          .contains("request-id");
    }
  }

  private CliResult restoreJob(SpecJob job, Object... leadingArguments) throws Exception {
    Path reports = RestoreTestUtils.createTempDirectory();
    CliResult run = run(job, reports, leadingArguments).assertSuccess();
    JobTestUtils.waitUntil("operator reports", () -> job.hasReported(reports, true));
    assertThat(job.hasRestoredExpectedState(FIRST, reports)).isTrue();
    return run;
  }

  private CliResult run(SpecJob job, Path reports, Object... leadingArguments) throws IOException {
    return run(RestoreTestUtils.buildCommand(job.createSource(reports, reports), leadingArguments));
  }

  private CliResult run(Object... arguments) {
    return CliResult.runWithEnvironment(environment, arguments);
  }
}
