package io.stateward.flink.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.JobController;
import io.stateward.flink.deploy.JobLauncher;
import io.stateward.flink.deploy.JobSummary;
import io.stateward.flink.job.ProgramSource;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.check.RestoreFinding;
import io.stateward.savepoint.check.RestoreListener;
import io.stateward.savepoint.check.RestoreRejectedException;
import io.stateward.savepoint.check.RestoreReport;
import io.stateward.savepoint.check.RestoreRules;
import io.stateward.savepoint.check.RestoreSettings;
import io.stateward.savepoint.check.RestoreValidator;
import io.stateward.savepoint.check.RunOperation;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// A program runs, upgrades, checks and restores a job through the library alone.
@Timeout(300)
class UpgradeOperationTest implements UpgradeListener, JobLauncher.Listener {
  private static final ProgramSource FIRST_VERSION = getExample("dedup.jar");
  private static final ProgramSource SECOND_VERSION = getExample("dedup-v2.jar");

  @TempDir Path directory;
  @AutoClose MiniCluster flink;
  @AutoClose final Storage storage = new Storage(Map.of(), Map.of());
  private final List<String> savepoints = new CopyOnWriteArrayList<>();
  private Configuration configuration;
  private DeploymentTarget target;

  @BeforeEach
  void startCluster() throws Exception {
    configuration =
        Configuration.fromMap(
            Map.of(
                "state.backend.type", "hashmap",
                "execution.checkpointing.dir", directory.toUri().toString(),
                "rest.address", "127.0.0.1",
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0"));
    flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(4)
                .build());
    flink.start();
    String address = "127.0.0.1:" + flink.getRestAddress().get().getPort();
    target = DeploymentTarget.of(address, new Configuration(), Map.of());
    // The REST endpoint returns HTTP 503 until it has found the Dispatcher.
    while (!isReachable()) {
      Thread.sleep(20);
    }
  }

  @Test
  void upgradesOnlyWhenTheRulesCoverAllState() throws Exception {
    JobController oldJob = runProgram(FIRST_VERSION, Optional.empty());

    assertThatExceptionOfType(RestoreRejectedException.class)
        .isThrownBy(() -> upgradeJob(oldJob, RestoreRules.NONE))
        .satisfies(e ->
            assertThat(e.getFindings())
                .extracting(RestoreFinding::code)
                .contains(RestoreFinding.Code.UNCLAIMED_STATE));
    assertThat(listActiveJobIds()).containsExactly(oldJob.id());
    assertThat(savepoints).isEmpty();

    UpgradeResult result =
        upgradeJob(oldJob, new RestoreRules(false, List.of("count"), Map.of(), false));
    assertThat(listActiveJobIds())
        .singleElement()
        .isNotEqualTo(oldJob.id())
        .satisfies(id -> assertThat(result).isEqualTo(new UpgradeResult.Upgraded(id)));

    try (Snapshot savepoint = Snapshot.open(savepoints.getFirst(), storage)) {
      RestoreReport report =
          createValidator()
              .checkProgram(savepoint, SECOND_VERSION, configuration, Optional.empty(), false);
      assertThat(report.isRestorable()).isFalse();
    }
    JobController restoredJob = runProgram(FIRST_VERSION, Optional.of(savepoints.getFirst()));
    assertThat(restoredJob.awaitStart())
        .hasValueSatisfying(job -> assertThat(job.isFullyRunning()).isTrue());
  }

  @Override
  public void onSavepoint(String path) {
    savepoints.add(path);
  }

  @Override
  public void onSubmitted(JobController job, Optional<Path> log) {}

  @Override
  public void onResultLine(String line) {}

  @Override
  public void onWarning(String message) {}

  private JobController runProgram(ProgramSource source, Optional<String> snapshot)
      throws Exception {
    return new RunOperation(
            createValidator(),
            snapshot.orElse(null),
            RunOperation.SnapshotResolver.IDENTITY,
            false,
            true)
        .run(source, configuration, Optional.empty(), this)
        .getFirst();
  }

  private UpgradeResult upgradeJob(JobController oldJob, RestoreRules rules) throws Exception {
    var request =
        new UpgradeRequest(
            SECOND_VERSION,
            null,
            configuration,
            Optional.empty(),
            RestoreSettings.DEFAULT.withRules(rules),
            directory.toUri().toString(),
            SavepointFormatType.CANONICAL,
            Duration.ofMinutes(2),
            true);
    return new UpgradeOperation(oldJob, target, storage, request, this).run();
  }

  private RestoreValidator createValidator() {
    return new RestoreValidator(RestoreSettings.DEFAULT, target, storage, RestoreListener.NONE);
  }

  private List<String> listActiveJobIds() throws Exception {
    return target.listJobs().stream()
        .filter(job -> !job.isTerminated())
        .map(JobSummary::id)
        .toList();
  }

  private boolean isReachable() throws InterruptedException {
    try {
      target.listJobs();
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private static ProgramSource getExample(String name) {
    Path jar = Path.of(System.getProperty("stateward.root"), "testdata/target/examples", name);
    return new ProgramSource(jar.toString(), null, List.of(), List.of());
  }
}
