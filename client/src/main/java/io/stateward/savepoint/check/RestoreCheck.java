package io.stateward.savepoint.check;

import io.stateward.flink.backend.TtlOverrides;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobOperator;
import io.stateward.flink.probe.OperatorProber;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.check.OperatorRestoreResult.Status;
import io.stateward.savepoint.check.RestoreFinding.Code;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;

/// Predicts the result of restoring a job from a snapshot.
final class RestoreCheck {
  private final Snapshot snapshot;
  private final JobDescription job;
  private final RestoreRules rules;
  private final StateAssignment assignment;
  private final String snapshotPath;
  private boolean checksSinkFiles = true;
  private boolean isWrittenForJob;
  private @Nullable SnapshotJob snapshotJob;
  private FieldOrderChecks fieldOrders = FieldOrderChecks.NONE;
  private DowntimePolicy downtime = DowntimePolicy.REJECT_EXPIRY;

  /// Resolves `rules`, and throws a `SelectionException` for a selector that matches no operator.
  public RestoreCheck(Snapshot snapshot, JobDescription job, RestoreRules rules) {
    this.snapshot = snapshot;
    this.job = job;
    this.rules = rules;
    assignment = new StateAssignment(snapshot, job, rules);
    snapshotPath = snapshot.directory().toString();
  }

  /// Makes a deep check compare field orders with those of `job`, which wrote the snapshot.
  RestoreCheck withSnapshotJob(@Nullable SnapshotJob job) {
    snapshotJob = job;
    return this;
  }

  RestoreCheck withDowntime(DowntimePolicy policy) {
    downtime = policy;
    return this;
  }

  /// Creates the check of a savepoint that has just been written with the serializers of `job`.
  static RestoreCheck ofResult(Snapshot result, JobDescription job) {
    var check = new RestoreCheck(result, job, RestoreRules.NONE);
    check.isWrittenForJob = true;
    return check;
  }

  /// Omits the check of a file sink's files, which a job that is still running keeps committing.
  void skipSinkFiles() {
    checksSinkFiles = false;
  }

  /// Checks the job graph and its connectors against the snapshot. It opens the job's operators,
  /// each for at most `timeout`, only if there are TTL settings to check.
  public RestoreReport checkShallow(DeploymentTarget target, Duration timeout)
      throws IOException, InterruptedException {
    BackendType backend = BackendType.of(job, target);
    ValidationRequests.Prepared validation =
        ValidationRequests.create(snapshot.metadata(), assignment);
    var probedStates =
        new ProbedStates(
            OperatorProber.probeOperators(job, Map.of(), validation.request(), timeout));
    return createReport(
        backend,
        probedStates,
        createConnectorChecks(validation, probedStates, target),
        false,
        addIgnoredOptions(TtlSettingChecks.probeAndCheck(job, backend, timeout), target));
  }

  /// Also opens the operators, each for at most `timeout`, and compares their states.
  public RestoreReport checkDeep(DeploymentTarget target, Duration timeout)
      throws IOException, InterruptedException {
    BackendType backend = BackendType.of(job, target);
    ValidationRequests.Prepared validation =
        ValidationRequests.create(snapshot.metadata(), assignment);
    ProbedStates probedStates =
        ProbedStates.probeWithSamples(
            job,
            assignment::findAssignedState,
            validation.request(),
            backend,
            isWrittenForJob,
            timeout);
    fieldOrders = FieldOrderChecks.probeSnapshotJob(snapshotJob, snapshot, timeout);
    return createReport(
        backend,
        probedStates,
        createConnectorChecks(validation, probedStates, target),
        true,
        addIgnoredOptions(TtlSettingChecks.checkSettings(job, backend, probedStates), target));
  }

  private List<RestoreFinding> addIgnoredOptions(
      List<RestoreFinding> findings, DeploymentTarget target) throws InterruptedException {
    var result = new ArrayList<>(findings);
    IgnoredOptionChecks.checkOptions(job.toConfiguration(), target).ifPresent(result::add);
    return result;
  }

  private ConnectorChecks createConnectorChecks(
      ValidationRequests.Prepared validation, ProbedStates probedStates, DeploymentTarget target) {
    var sinkFiles = new SinkFileChecks(snapshot.files().storage(), target.isEmbedded());
    return new ConnectorChecks(
        assignment,
        probedStates.getValidation(),
        validation.readErrors(),
        Optional.of(sinkFiles).filter(_ -> checksSinkFiles));
  }

  /// Returns `report` with the warning about a missing or partial job manifest, if that applies.
  RestoreReport addManifestWarning(RestoreReport report) {
    return PartialManifestChecks.checkCoverage(snapshot).map(report::withFinding).orElse(report);
  }

  /// Returns only the errors that Flink itself raises: unclaimed state that no rule permits.
  public List<RestoreFinding> findUnclaimedStateErrors() {
    return assignment.listUnclaimed().stream()
        .filter(stored -> !rules.allowUnclaimed() && !assignment.isDropped(stored))
        .map(stored -> IdentityChecks.createUnclaimedError(stored, ""))
        .toList();
  }

  /// Returns the writer of the snapshot that implements the rules.
  public MappedSnapshotWriter createMappedSnapshotWriter() {
    return new MappedSnapshotWriter(
        snapshot, assignment, rules, downtime == DowntimePolicy.PAUSE_TTL, job.classPath());
  }

  /// Returns the stored operators whose state is unclaimed, whether or not the rules permit that.
  public List<Operator> listUnclaimedOperators() {
    return assignment.listUnclaimed();
  }

  private RestoreReport createReport(
      BackendType backend,
      ProbedStates probedStates,
      ConnectorChecks connectors,
      boolean deep,
      List<RestoreFinding> settingFindings)
      throws JobException {
    TtlOverrides ttls =
        TtlOverrides.from(
            backend == BackendType.STATEWARD ? job.toConfiguration() : new Configuration());
    var findings =
        new ArrayList<>(
            new JobManagerChecks(
                    assignment, snapshot.metadata().version(), job.release(), snapshotPath)
                .explainRejections(probedStates.getValidation().rejections()));
    findings.addAll(new MaxParallelismChecks(assignment, snapshotPath).checkChains());
    var identity = new IdentityChecks(assignment, probedStates, rules);
    var startup = new StartupWarnings(assignment, probedStates);
    var expiry = new DowntimeChecks(snapshot, job, probedStates, ttls, downtime);
    var partialManifest = new PartialManifestChecks(snapshot, job);
    var storage = new StorageChecks(backend, snapshotPath);
    var releases = new ReleaseChecks(snapshot.metadata(), job.release());
    for (JobOperator operator : assignment.operators()) {
      Operator stored = assignment.findAssignedState(operator).orElse(null);
      var operatorFindings = new ArrayList<>(identity.checkMissingState(operator));
      if (stored != null) {
        identity.checkAssigned(operator, stored).ifPresent(operatorFindings::add);
        partialManifest.checkOperator(operator, stored).ifPresent(operatorFindings::add);
        // The contents of another operator's state are irrelevant, and so are the fixes for them.
        boolean isOwnState = operatorFindings.stream().noneMatch(RestoreFinding::isError);
        storage
            .checkOperator(operator, stored)
            .or(() -> connectors.checkOperator(operator, stored).filter(_ -> isOwnState))
            .ifPresent(operatorFindings::add);
        releases.checkKryoVersion(operator, stored).ifPresent(operatorFindings::add);
        checkInFlightData(operator, stored).ifPresent(operatorFindings::add);
        if (operatorFindings.stream().noneMatch(RestoreFinding::isError)) {
          operatorFindings.addAll(
              new SchemaChecks(
                      operator,
                      stored,
                      job.manifest().findOperator(operator.id()).orElse(null),
                      ttls,
                      fieldOrders,
                      snapshotPath)
                  .checkSchemas(probedStates, deep));
          operatorFindings.addAll(expiry.checkOperator(operator, stored));
        }
      }
      if (operatorFindings.stream().noneMatch(RestoreFinding::isError)
          && (stored != null || identity.findMatchingState(operator).isEmpty())) {
        operatorFindings.addAll(startup.checkOperator(operator));
      }
      findings.addAll(operatorFindings);
    }

    assignment
        .listUnclaimed()
        .forEach(stored -> identity.checkUnassigned(stored).ifPresent(findings::add));
    startup.checkSqlUids().ifPresent(findings::add);
    checkRuntimeMode().ifPresent(findings::add);
    findings.addAll(settingFindings);
    findings.sort(Comparator.comparing(RestoreFinding::severity));
    var migrations =
        new MigrationFixes(snapshot, job, rules, assignment.getPairing(), probedStates, deep);
    return new RestoreReport(
        snapshot.directory(),
        createOperatorResults(findings, identity, startup),
        List.copyOf(new ChangeFixes(assignment, identity, migrations).completeFixes(findings)),
        job.release().name());
  }

  /// The in-flight records of an unaligned checkpoint belong to a channel between two specific
  /// tasks.
  private Optional<RestoreFinding> checkInFlightData(JobOperator operator, Operator stored) {
    boolean sameTopology =
        assignment.operators().size() == assignment.listStoredOperators().size()
            && assignment.operators().stream()
                .allMatch(it -> assignment.findAssigned(it).isPresent());
    boolean moved = !stored.id().toString().equals(operator.id());
    if (stored.inFlightBytes() == 0 || (sameTopology && !moved)) {
      return Optional.empty();
    }
    String message =
        "this unaligned checkpoint holds records in flight here, which Flink restores only into"
            + " the same tasks, connected in the same way";
    String fix = "Restore the old job, take a savepoint, and use that.";
    return Optional.of(
        moved
            ? RestoreFinding.error(Code.IN_FLIGHT_DATA, OperatorIdentity.of(operator), message, fix)
            : RestoreFinding.warning(Code.UNVERIFIED, OperatorIdentity.of(operator), message, fix));
  }

  private Optional<RestoreFinding> checkRuntimeMode() {
    if (!job.batch()) {
      return Optional.empty();
    }
    return Optional.of(
        RestoreFinding.error(
            Code.BACKEND,
            null,
            "the job runs in batch mode, which restores no state",
            "Set execution.runtime-mode to streaming."));
  }

  private List<OperatorRestoreResult> createOperatorResults(
      List<RestoreFinding> findings, IdentityChecks identity, StartupWarnings startup) {
    List<OperatorIdentity> failing =
        findings.stream().filter(RestoreFinding::isError).map(RestoreFinding::subject).toList();
    var outcomes = new ArrayList<OperatorRestoreResult>();
    for (JobOperator operator : assignment.operators()) {
      Operator stored =
          assignment.findAssigned(operator).filter(StateAssignment::affectsRestore).orElse(null);
      OperatorIdentity subject = OperatorIdentity.of(operator);
      Status status = stored == null ? Status.STARTS_EMPTY : Status.RESTORED;
      outcomes.add(
          new OperatorRestoreResult(
              failing.contains(subject) ? Status.WOULD_FAIL : status,
              subject,
              stored,
              stored != null || startup.isStateful(operator)));
    }
    for (Operator stored : assignment.listUnclaimed()) {
      OperatorIdentity subject = OperatorIdentity.of(stored);
      Status status = identity.isDiscarded(stored) ? Status.DROPPED : Status.WOULD_FAIL;
      outcomes.add(new OperatorRestoreResult(status, subject, stored));
    }
    return outcomes;
  }
}
