package io.stateward.savepoint.check;

import io.stateward.flink.deploy.ClaimCheck;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.SavepointRequest;
import io.stateward.flink.job.DescribedJob;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.PlannedJob;
import io.stateward.flink.job.ProgramSource;
import io.stateward.flink.probe.ProbeSession;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.ProgressScope;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.RecoveryClaimMode;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;

/// Checks a job against a snapshot, and builds the settings with which Flink restores it. Every
/// restore goes through this class.
public record RestoreValidator(
    RestoreSettings settings, DeploymentTarget target, Storage storage, RestoreListener listener) {

  /// Plans the first job of `source`, and reports how it would restore. Nothing is submitted.
  ///
  /// @param flinkHome the Flink that the job will run on, unless the target's session cluster has
  ///   another; empty for this process's
  /// @param deep whether to open the operators, and compare their states with the stored ones
  public RestoreReport checkProgram(
      Snapshot snapshot,
      ProgramSource source,
      Configuration configuration,
      Optional<FlinkHome> flinkHome,
      boolean deep)
      throws IOException, InterruptedException {
    Optional<String> clusterRelease = target.findSessionRelease();
    Optional<FlinkHome> matchingHome =
        flinkHome.filter(home -> clusterRelease.map(home.release()::equals).orElse(true));
    try (var _ = ProbeSession.open(matchingHome);
        DescribedJob job = DescribedJob.plan(source, configuration, matchingHome)) {
      RestoreReport report = checkJob(snapshot, job.description(), deep);
      return clusterRelease
          .or(() -> flinkHome.map(FlinkHome::release))
          .flatMap(
              new ReleaseChecks(snapshot.metadata(), job.description().release())
                  ::checkTargetRelease)
          .map(report::withFinding)
          .orElse(report);
    }
  }

  /// Runs the deep check.
  ///
  /// @throws RestoreRejectedException with `errorMessage`, if the job would not restore
  public void requireRestorable(Snapshot snapshot, PlannedJob job, String errorMessage)
      throws IOException, InterruptedException {
    requireRestorable(createCheck(snapshot, job), snapshot, job, errorMessage);
  }

  /// Runs the deep check on a savepoint of a job that is still running. A file sink's files are not
  /// checked, since that job may have committed them since.
  ///
  /// @throws RestoreRejectedException with `errorMessage`, if the job would not restore
  public void requireTrialRestorable(Snapshot trial, PlannedJob job, String errorMessage)
      throws IOException, InterruptedException {
    RestoreCheck check = createCheck(trial, job);
    check.skipSinkFiles();
    // The final savepoint will be newer than this one.
    check.withDowntime(DowntimePolicy.PAUSE_TTL);
    requireRestorable(check, trial, job, errorMessage);
  }

  private void requireRestorable(
      RestoreCheck check, Snapshot snapshot, PlannedJob job, String errorMessage)
      throws IOException, InterruptedException {
    RestoreReport report =
        check.addManifestWarning(check.checkDeep(target, settings.checkTimeout()));
    String clusterRelease = target.findDifferentRelease().orElse(report.flinkRelease());
    if (!clusterRelease.equals(report.flinkRelease())) {
      listener.onReleaseMismatch(report.flinkRelease(), clusterRelease);
      report =
          new ReleaseChecks(snapshot.metadata(), job.describeJob().release())
              .checkTargetRelease(clusterRelease)
              .filter(RestoreFinding::isError)
              .map(report::withFinding)
              .orElse(report);
    }
    requireNoErrors(report.findings(), report.outcomes(), errorMessage);
  }

  /// Checks a job that starts without a snapshot.
  ///
  /// @throws RestoreRejectedException if its TTL settings are invalid
  public void requireValidTtlSettings(PlannedJob job) throws IOException, InterruptedException {
    requireNoErrors(
        TtlSettingChecks.probeAndCheck(job, target, settings.checkTimeout()),
        List.of(),
        "the job's TTL settings are invalid; nothing was submitted");
  }

  /// Reports the ignored RocksDB options of a job that starts without a snapshot.
  void reportIgnoredOptions(PlannedJob job) throws InterruptedException {
    IgnoredOptionChecks.checkOptions(job.configuration(), target)
        .ifPresent(warning -> listener.onFindings(List.of(warning), List.of()));
  }

  /// Fails if a mapped snapshot is needed and its directory cannot be created.
  public void requireWritable(Snapshot snapshot, PlannedJob job)
      throws IOException, InterruptedException {
    createCheck(snapshot, job)
        .createMappedSnapshotWriter()
        .checkWritable(job.jobId(), settings.mappedDirectory());
  }

  /// Writes the mapped snapshot if the rules need one, and returns what the job restores from.
  ///
  /// @param openSnapshot false leaves the snapshot unopened unless the rules select operators,
  ///   since only the cluster may be able to read it
  /// @throws RestoreRejectedException if the snapshot holds state that the job does not claim
  /// @throws UnsafeClaimException if claiming the snapshot could lose the only copy of the state
  public SavepointRestoreSettings prepareRestore(String path, PlannedJob job, boolean openSnapshot)
      throws IOException, InterruptedException {
    if (!openSnapshot && !settings.selectsOperators()) {
      requireSafeClaim(path, job);
      return SavepointRestoreSettings.forPath(
          SavepointRequest.toAbsolutePath(path),
          settings.resolveRules(job.configuration()).allowUnclaimed(),
          settings.resolveClaimMode(job.configuration()));
    }
    try (Snapshot snapshot = Snapshot.open(path, storage)) {
      return prepareRestore(snapshot, job);
    }
  }

  private SavepointRestoreSettings prepareRestore(Snapshot snapshot, PlannedJob job)
      throws IOException, InterruptedException {
    RestoreCheck check = createCheck(snapshot, job);
    // Even without a check, dropping or mapping one operator permits no other unclaimed state.
    requireNoErrors(
        check.findUnclaimedStateErrors(),
        List.of(),
        "the snapshot holds state that the job does not claim; nothing was submitted");
    MappedSnapshotWriter writer = check.createMappedSnapshotWriter();
    // A job that restores from a mapped snapshot claims a copy, so the original is retained.
    if (!writer.isNeeded()) {
      requireSafeClaim(snapshot.directory().toString(), job);
    }
    check.listUnclaimedOperators().forEach(listener::onStateDropped);
    writer.getMappings().forEach(listener::onStateMoved);
    try (ProgressScope progress = listener.openCopyProgress()) {
      SavepointRestoreSettings restore =
          writer.writeIfNeeded(
              job.jobId(),
              settings.resolveClaimMode(job.configuration()),
              settings.mappedDirectory(),
              progress);
      if (writer.isNeeded()) {
        listener.onMappedSnapshot(restore.getRestorePath());
      }
      return restore;
    }
  }

  private RestoreReport checkJob(Snapshot snapshot, JobDescription description, boolean deep)
      throws IOException, InterruptedException {
    var check =
        new RestoreCheck(
                settings.resolveManifest(snapshot),
                description,
                settings.resolveRules(description.toConfiguration()))
            .withSnapshotJob(settings.snapshotJob())
            .withDowntime(settings.downtime());
    return check.addManifestWarning(
        deep
            ? check.checkDeep(target, settings.checkTimeout())
            : check.checkShallow(target, settings.checkTimeout()));
  }

  private RestoreCheck createCheck(Snapshot snapshot, PlannedJob job)
      throws IOException, InterruptedException {
    JobDescription description = job.describeJob();
    return new RestoreCheck(
            settings.resolveManifest(snapshot),
            description,
            settings.resolveRules(job.configuration()))
        .withSnapshotJob(settings.snapshotJob())
        .withDowntime(settings.downtime());
  }

  private void requireSafeClaim(String path, PlannedJob job)
      throws IOException, InterruptedException {
    RecoveryClaimMode mode = settings.resolveClaimMode(job.configuration());
    Optional<String> missingSettings = ClaimCheck.findMissingSettings(target, job, mode);
    if (missingSettings.isPresent()) {
      throw new UnsafeClaimException(path, mode, missingSettings.get());
    }
  }

  private void requireNoErrors(
      List<RestoreFinding> findings, List<OperatorRestoreResult> outcomes, String errorMessage)
      throws RestoreRejectedException {
    listener.onFindings(findings, outcomes);
    if (findings.stream().anyMatch(RestoreFinding::isError)) {
      throw new RestoreRejectedException(errorMessage, findings);
    }
  }
}
