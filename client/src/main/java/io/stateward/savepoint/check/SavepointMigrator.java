package io.stateward.savepoint.check;

import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.job.DescribedJob;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.ProgramSource;
import io.stateward.flink.probe.ProbeResult;
import io.stateward.flink.probe.ProbeSession;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.SnapshotTtls;
import io.stateward.savepoint.io.EditRejectedException;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.migrate.MigrationInput;
import io.stateward.savepoint.migrate.MigrationOptions;
import io.stateward.savepoint.migrate.MigrationPlan;
import io.stateward.savepoint.migrate.MigrationPlanner;
import io.stateward.savepoint.migrate.MigrationRejectedException;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.OperatorRewrite;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.rewrite.StagedSavepoint;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.work.TaskRunner;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;

/// Writes a savepoint that a job restores, from a snapshot whose state has another schema. The
/// result has the job's manifest, and is checked against the job before its `_metadata` appears.
///
/// ```java
/// var migrator = new SavepointMigrator(RestoreSettings.DEFAULT, MigrationOptions.DEFAULT, target, TaskRunner.LOCAL);
/// MigrationReport report = migrator.migrate(snapshot, job, Location.parse(out), ProgressListener.NONE);
/// ```
///
/// @param settings the rules for operators, and the job that wrote the snapshot
/// @param target where the job will run, which determines its state backend in the check
/// @param taskRunner runs the rewrite
public record SavepointMigrator(
    RestoreSettings settings,
    MigrationOptions options,
    DeploymentTarget target,
    TaskRunner taskRunner) {
  private enum Mode {
    DRY_RUN,
    TRIAL,
    WRITE
  }

  /// Plans the first job of `source`, and runs [#migrate] or [#dryRun] for it.
  ///
  /// @param flinkHome the Flink on which to plan the job; empty for this process's
  public MigrationReport migrateProgram(
      Snapshot snapshot,
      ProgramSource source,
      Configuration configuration,
      Optional<FlinkHome> flinkHome,
      Location outputDirectory,
      boolean dryRun,
      ProgressListener progress)
      throws IOException, InterruptedException {
    try (var _ = ProbeSession.open(flinkHome);
        DescribedJob job = DescribedJob.plan(source, configuration, flinkHome)) {
      return runMigration(
          snapshot,
          job.description(),
          outputDirectory,
          dryRun ? Mode.DRY_RUN : Mode.WRITE,
          progress);
    }
  }

  /// Writes the savepoint into `outputDirectory`, which must not exist.
  ///
  /// @throws MigrationRejectedException if a change cannot be carried, a value does not fit, the
  ///   job would not restore the result, or history would be lost without permission
  /// @throws io.stateward.savepoint.io.SelectionException if a rule matches nothing
  public MigrationReport migrate(
      Snapshot snapshot, JobDescription job, Location outputDirectory, ProgressListener progress)
      throws IOException, InterruptedException {
    return runMigration(snapshot, job, outputDirectory, Mode.WRITE, progress);
  }

  /// Plans the migration and converts every row as [#migrate] does, but writes nothing, and so has
  /// no result to check.
  public MigrationReport dryRun(
      Snapshot snapshot, JobDescription job, Location outputDirectory, ProgressListener progress)
      throws IOException, InterruptedException {
    return runMigration(snapshot, job, outputDirectory, Mode.DRY_RUN, progress);
  }

  /// Writes and checks the savepoint as [#migrate] does, and then deletes it. The job that wrote
  /// `snapshot` may still be running.
  MigrationReport runTrial(
      Snapshot snapshot, JobDescription job, Location outputDirectory, ProgressListener progress)
      throws IOException, InterruptedException {
    return runMigration(snapshot, job, outputDirectory, Mode.TRIAL, progress);
  }

  private MigrationReport runMigration(
      Snapshot snapshot,
      JobDescription job,
      Location outputDirectory,
      Mode mode,
      ProgressListener progress)
      throws IOException, InterruptedException {
    boolean dryRun = mode == Mode.DRY_RUN;
    long startNanos = System.nanoTime();
    try (var _ = ProbeSession.open()) {
      MigrationInput input = createInput(settings.resolveManifest(snapshot), job);
      MigrationPlan plan = MigrationPlanner.planMigration(input, options);
      if (!plan.rejections().isEmpty()) {
        throw new MigrationRejectedException(plan.rejections(), plan.changes(), null);
      }
      requirePairedRowFields(input);
      long plannedNanos = System.nanoTime();
      try (StagedSavepoint staged =
          stageSavepoint(input, plan, outputDirectory, dryRun, progress)) {
        long rewrittenNanos = System.nanoTime();
        List<RestoreFinding> warnings = dryRun ? List.of() : checkResult(staged, job, plan, mode);
        if (mode != Mode.TRIAL) {
          staged.publish();
        }
        var timings =
            new MigrationReport.Timings(
                Duration.ofNanos(plannedNanos - startNanos),
                Duration.ofNanos(rewrittenNanos - plannedNanos),
                Duration.ofNanos(System.nanoTime() - rewrittenNanos));
        return new MigrationReport(
            outputDirectory, mode == Mode.WRITE, plan.changes(), warnings, timings);
      }
    }
  }

  /// Rejects a `Row` whose fields have moved, unless the user pairs fields explicitly.
  private void requirePairedRowFields(MigrationInput input)
      throws IOException, InterruptedException {
    if (options.renames().isEmpty()) {
      List<String> rejections =
          FieldOrderChecks.probeSnapshotJob(
                  settings.snapshotJob(), input.snapshot(), settings.checkTimeout())
              .listRowRejections(input);
      if (!rejections.isEmpty()) {
        throw new MigrationRejectedException(rejections, List.of(), null);
      }
    }
  }

  private MigrationInput createInput(Snapshot snapshot, JobDescription job)
      throws IOException, InterruptedException {
    SnapshotJob snapshotJob = settings.snapshotJob();
    return createInput(
        snapshot,
        job,
        settings.resolveRules(job.toConfiguration()),
        ProbedStates.probeEmptyOperators(job, settings.checkTimeout()),
        snapshotJob == null ? List.of() : snapshotJob.listClassPath());
  }

  /// Returns the input of [MigrationPlanner] for a job whose operators have been opened.
  static MigrationInput createInput(
      Snapshot snapshot,
      JobDescription job,
      RestoreRules rules,
      Map<String, ProbeResult> probeResults,
      List<String> snapshotJobClassPath) {
    var assignment = new StateAssignment(snapshot, job, rules);
    var assignedById = new HashMap<String, Operator>();
    job.operators()
        .forEach(operator ->
            assignment
                .findAssigned(operator)
                .ifPresent(stored -> assignedById.put(operator.id(), stored)));
    return new MigrationInput(
        snapshot,
        job,
        probeResults,
        assignedById,
        snapshot.operators().stream().filter(assignment::isMapped).collect(Collectors.toSet()),
        snapshot.operators().stream().filter(assignment::isDropped).collect(Collectors.toSet()),
        rules.allowUnclaimed(),
        snapshotJobClassPath);
  }

  private StagedSavepoint stageSavepoint(
      MigrationInput input,
      MigrationPlan plan,
      Location outputDirectory,
      boolean dryRun,
      ProgressListener progress)
      throws MigrationRejectedException {
    Edits edits =
        new Edits().canonical().rewriteOperators(plan.rewrites(), input.getClassPaths(options));
    Set<String> sourceIds =
        plan.rewrites().stream().map(OperatorRewrite::sourceId).collect(Collectors.toSet());
    input.snapshot().operators().stream()
        .map(stored -> stored.id().toString())
        .filter(id -> !sourceIds.contains(id))
        .forEach(edits::drop);
    if (settings.downtime() == DowntimePolicy.PAUSE_TTL) {
      try (UserClasses classes = UserClasses.of(input.job().classPath())) {
        TtlPause.addEdit(edits, input.snapshot(), classes);
      }
    }
    Instant savepointTime = SnapshotTtls.findSavepointTime(input.snapshot()).orElse(null);
    UnaryOperator<Metadata> metadataEdit =
        metadata ->
            (input.crossesMajorRelease() ? RewritePlan.upgradeToFlink2(metadata) : metadata)
                .withManifest(input.job().manifest().withSavepointTime(savepointTime));
    try {
      return RewritePlan.of(input.snapshot(), edits)
          .on(taskRunner)
          .stage(outputDirectory, dryRun, metadataEdit, progress);
    } catch (EditRejectedException e) {
      throw new MigrationRejectedException(
          List.of(String.valueOf(e.getMessage())), plan.changes(), e);
    }
  }

  /// Returns the warnings of the check that the plan does not already state.
  private List<RestoreFinding> checkResult(
      StagedSavepoint staged, JobDescription job, MigrationPlan plan, Mode mode)
      throws IOException, InterruptedException {
    try (Snapshot result = staged.openSnapshot()) {
      var check = RestoreCheck.ofResult(result, job).withDowntime(settings.downtime());
      if (mode == Mode.TRIAL) {
        check.withDowntime(DowntimePolicy.PAUSE_TTL).skipSinkFiles();
      }
      RestoreReport report = check.checkDeep(target, settings.checkTimeout());
      if (!report.isRestorable()) {
        throw new MigrationRejectedException(
            report.findings().stream()
                .filter(RestoreFinding::isError)
                .map(SavepointMigrator::describeError)
                .toList(),
            plan.changes(),
            null);
      }
      return report.findings().stream()
          .filter(finding ->
              finding.code() != RestoreFinding.Code.STARTS_EMPTY
                  && finding.code() != RestoreFinding.Code.MISSING_UID)
          .toList();
    }
  }

  private static String describeError(RestoreFinding error) {
    return "The job would not restore the migrated savepoint (%s)%s: %s."
        .formatted(
            error.code().label(),
            error.subject() == null ? "" : " at " + error.subject(),
            error.message());
  }
}
