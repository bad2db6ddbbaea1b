package io.stateward.savepoint.check;

import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.JobController;
import io.stateward.flink.deploy.JobLauncher;
import io.stateward.flink.deploy.PreparedJob;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.PlannedJob;
import io.stateward.flink.job.Program;
import io.stateward.flink.job.ProgramSource;
import io.stateward.savepoint.Snapshot;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.jspecify.annotations.Nullable;

/// Runs a program on the validator's target. Each job is checked and given its snapshot before it
/// is submitted.
///
/// @param snapshot what each job restores from; null for the snapshot in its configuration, if any
/// @param checked false submits each job without the check
/// @param detached whether to return once the jobs have started, and leave them running
/// @param migration converts each snapshot, and always checks the result; null for none
public record RunOperation(
    RestoreValidator validator,
    @Nullable String snapshot,
    SnapshotResolver resolver,
    boolean checked,
    boolean detached,
    @Nullable RestoreMigration migration) {

  /// An operation that migrates no snapshot.
  public RunOperation(
      RestoreValidator validator,
      @Nullable String snapshot,
      SnapshotResolver resolver,
      boolean checked,
      boolean detached) {
    this(validator, snapshot, resolver, checked, detached, null);
  }

  /// Resolves a job's restore path, such as a directory to its newest snapshot.
  @FunctionalInterface
  public interface SnapshotResolver {
    /// Leaves every path as it is.
    SnapshotResolver IDENTITY = path -> path;

    /// The snapshot to restore from. Either path is empty for a job that starts without one.
    Optional<String> resolvePath(Optional<String> path) throws IOException;
  }

  /// Runs `source`, and returns the jobs that it submitted.
  ///
  /// @param flinkHome the Flink on which to plan a jar for a cluster of another release
  /// @throws RestoreRejectedException if a job would not restore
  public List<JobController> run(
      ProgramSource source,
      Configuration configuration,
      Optional<FlinkHome> flinkHome,
      JobLauncher.Listener listener)
      throws IOException, InterruptedException {
    DeploymentTarget target = validator.target();
    var jobConfiguration = new Configuration(configuration);
    jobConfiguration.set(DeploymentOptions.ATTACHED, !detached);
    if (target.findDifferentRelease().isPresent()) {
      try (PreparedJob jar = target.prepareJob(source, jobConfiguration, flinkHome)) {
        JobLauncher.run(
            jar, prepareJob(jar).orElse(SavepointRestoreSettings.none()), detached, listener);
        return jar.findSubmittedJob().stream().toList();
      }
    }
    try (Program program = Program.open(source, jobConfiguration)) {
      if (snapshot != null && (checked || migration != null)) {
        // A job that the check rejects must leave no plan file and no change to a catalog.
        program.deferChanges();
      }
      return JobLauncher.run(
          program,
          target,
          detached,
          plan -> prepareJob(plan).ifPresent(plan::setRestoreSettings),
          listener);
    }
  }

  /// Checks a job, and returns what it restores from.
  private Optional<SavepointRestoreSettings> prepareJob(PlannedJob job)
      throws IOException, InterruptedException {
    String path =
        resolver.resolvePath(Optional.ofNullable(snapshot).or(job::findRestorePath)).orElse(null);
    if (path == null) {
      if (checked) {
        validator.requireValidTtlSettings(job);
        validator.reportIgnoredOptions(job);
      }
      return Optional.empty();
    }
    if (migration != null) {
      return Optional.of(migration.prepareRestore(validator, path, job));
    }
    if (checked) {
      try (Snapshot snapshot = Snapshot.open(path, validator.storage())) {
        validator.requireRestorable(
            snapshot, job, "the job would not restore from " + path + "; nothing was submitted");
      }
    }
    return Optional.of(validator.prepareRestore(path, job, checked));
  }
}
