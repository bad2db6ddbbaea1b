package io.stateward.savepoint.check;

import io.stateward.common.Internal;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.job.DescribedJob;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobOperator;
import io.stateward.flink.job.ProgramSource;
import io.stateward.flink.probe.ProbeResult;
import io.stateward.flink.probe.ProbeSession;
import io.stateward.flink.probe.StateSchema;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.header.CompositeSnapshots;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.migrate.JobStates;
import io.stateward.savepoint.rewrite.BootstrapWriter;
import io.stateward.savepoint.rewrite.DeclaredOperator;
import io.stateward.savepoint.rewrite.OperatorRewrite;
import io.stateward.savepoint.rewrite.StagedSavepoint;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UserClasses;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/// Writes a savepoint for a job that has never run, from files of rows. The types are those of the
/// states that the job's operators register when they are opened. The result has the job's
/// manifest, and is checked against the job before its `_metadata` appears.
///
/// @param target where the job will run, which determines its state backend in the check
/// @param checkTimeout the timeout for opening one operator
@Internal
public record SavepointBootstrapper(
    DeploymentTarget target, Storage storage, Duration checkTimeout) {

  /// A line with the row count of each import, and the warnings of the check.
  public record Report(List<String> changes, List<String> warnings) {}

  /// Plans the first job of `source`, and writes its savepoint into `outputDirectory`.
  ///
  /// @param flinkHome the Flink on which to plan the job; empty for this process's
  /// @param imports the state selector and the file of each import
  /// @throws RestoreRejectedException if the job would not restore the result
  public Report bootstrapProgram(
      ProgramSource source,
      Configuration configuration,
      Optional<FlinkHome> flinkHome,
      List<Map.Entry<String, Location>> imports,
      Location outputDirectory,
      ProgressListener progress)
      throws IOException, InterruptedException {
    try (var _ = ProbeSession.open(flinkHome);
        DescribedJob described = DescribedJob.plan(source, configuration, flinkHome);
        UserClasses classes = UserClasses.of(described.description().classPath())) {
      JobDescription job = described.description();
      List<String> failures = new ArrayList<>();
      var writer =
          new BootstrapWriter(
              probeOperators(job, failures),
              imports,
              job.manifest(),
              job.release().isFlink1(),
              classes,
              storage);
      BootstrapWriter.Result result;
      try {
        result = writer.stageSavepoint(outputDirectory, progress);
      } catch (SelectionException e) {
        throw failures.isEmpty() ? e : addFailure(e, failures.getFirst());
      }
      try (StagedSavepoint staged = result.savepoint()) {
        List<String> warnings = checkResult(staged, job);
        staged.publish();
        return new Report(result.changes(), warnings);
      }
    }
  }

  private static SelectionException addFailure(SelectionException cause, String failure) {
    return new SelectionException(
        String.valueOf(cause.getMessage()).lines().findFirst().orElse("") + "\n" + failure);
  }

  /// Returns the operators that can be opened, and describes the others in `failures`.
  private List<DeclaredOperator> probeOperators(JobDescription job, List<String> failures)
      throws IOException, InterruptedException {
    Map<String, ProbeResult> results = ProbedStates.probeEmptyOperators(job, checkTimeout);
    List<DeclaredOperator> declared = new ArrayList<>();
    for (JobOperator operator : job.operators()) {
      switch (results.get(operator.id())) {
        case ProbeResult.Opened opened ->
            declared.add(declareOperator(operator, opened.registered()));
        case ProbeResult.Failed(String reason) ->
            failures.add(
                "The states of %s are unknown, since it could not be opened: %s"
                    .formatted(operator.name(), reason));
        case null -> {}
      }
    }
    return declared;
  }

  private static DeclaredOperator declareOperator(JobOperator operator, List<StateSchema> schemas) {
    SerializerSnapshot key =
        schemas.stream()
            .filter(StateSchema::isKey)
            .map(schema -> Objects.requireNonNull(schema.serializers().get(StateSchema.KEY)))
            .map(CompositeSnapshots::parseSnapshot)
            .findAny()
            .orElse(null);
    StoredType keyType = key == null ? null : key.type();
    List<State> states = JobStates.toHeaderStates(schemas, keyType);
    int parallelism = Math.max(1, operator.parallelism());
    int maxParallelism =
        Objects.requireNonNullElse(
            operator.maxParallelism(),
            KeyGroupRangeAssignment.computeDefaultMaxParallelism(parallelism));
    return new DeclaredOperator(
        new OperatorRewrite.Target(operator.id(), operator.uid(), operator.name(), maxParallelism),
        Math.min(parallelism, maxParallelism),
        key,
        states);
  }

  private List<String> checkResult(StagedSavepoint staged, JobDescription job)
      throws IOException, InterruptedException {
    try (Snapshot result = staged.openSnapshot()) {
      RestoreReport report = RestoreCheck.ofResult(result, job).checkDeep(target, checkTimeout);
      for (RestoreFinding finding : report.findings()) {
        if (finding.isError()) {
          throw new RestoreRejectedException(
              "The job would not restore the savepoint, so nothing was written.\n"
                  + describeFinding(finding),
              report.findings());
        }
      }
      return report.findings().stream()
          .filter(finding -> finding.code() != RestoreFinding.Code.STARTS_EMPTY)
          .map(SavepointBootstrapper::describeFinding)
          .toList();
    }
  }

  private static String describeFinding(RestoreFinding finding) {
    return (finding.subject() == null ? "" : finding.subject() + ": ") + finding.message();
  }
}
