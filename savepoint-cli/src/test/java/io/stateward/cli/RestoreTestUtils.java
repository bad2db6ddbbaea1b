package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.Program;
import io.stateward.flink.job.ProgramSource;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;

/// Takes savepoints of [JobVariant]s on unmodified Flink, and restores them on that cluster or
/// through the command.
final class RestoreTestUtils {
  /// A savepoint of `version`, and the input that it was reading.
  record SavedJob(JobVariant version, Path input, Path savepoint) {}

  /// A job version that will restore the savepoint of `from`, with a new report directory.
  record PreparedRestore(SavedJob from, JobVariant version, ProgramSource source, Path reports) {
    Object[] buildCommand(Object... leadingArguments) {
      return RestoreTestUtils.buildCommand(source, leadingArguments);
    }

    boolean hasRestoredExpectedState() throws IOException {
      return version.hasRestoredExpectedState(from.version(), reports);
    }

    boolean hasReported() throws IOException {
      return version.hasReported(reports, true);
    }
  }

  /// Sets RocksDB as the default backend of a check, to match the test cluster.
  static final String ROCKSDB = "-Dstate.backend.type=rocksdb";

  private static final Map<List<Object>, SavedJob> SAVEPOINT_CACHE = new HashMap<>();
  private static MiniCluster flink;

  private RestoreTestUtils() {}

  static SavedJob takeSavepoint(JobVariant version) throws Exception {
    return takeSavepoint(version, SavepointFormatType.CANONICAL);
  }

  /// Returns a savepoint that is cached for all tests in this JVM. Callers must not modify it.
  static SavedJob takeSavepoint(JobVariant version, SavepointFormatType format) throws Exception {
    List<Object> key = List.of(version, format);
    if (!SAVEPOINT_CACHE.containsKey(key)) {
      Path directory = createTempDirectory();
      Path input = Files.createDirectory(directory.resolve("input"));
      Path reports = Files.createDirectory(directory.resolve("reports"));
      Files.writeString(input.resolve("before.csv"), JobVariant.Sql.ROWS_BEFORE_SAVEPOINT);
      JobID job = submitJob(version.createSource(input, reports), SavepointRestoreSettings.none());
      JobTestUtils.waitUntil(
          "initial operator reports", () -> version.hasReported(reports, false) && isRunning(job));
      String path = flink.triggerSavepoint(job, directory.toUri().toString(), false, format).get();
      cancelJob(job);
      Files.writeString(input.resolve("after.csv"), JobVariant.Sql.ROWS_AFTER_SAVEPOINT);
      SAVEPOINT_CACHE.put(key, new SavedJob(version, input, Path.of(URI.create(path))));
    }
    return SAVEPOINT_CACHE.get(key);
  }

  static PreparedRestore prepareRestore(SavedJob from, JobVariant version) throws IOException {
    Path reports = createTempDirectory();
    return new PreparedRestore(from, version, version.createSource(from.input(), reports), reports);
  }

  /// Starts a restore on unmodified Flink. The returned callable waits for the reports, and returns
  /// true if every operator restored the expected state.
  static Callable<Boolean> restoreOnUnmodifiedFlink(PreparedRestore next, boolean allowUnclaimed)
      throws Exception {
    JobID job =
        submitJob(
            next.source(),
            SavepointRestoreSettings.forPath(next.from().savepoint().toString(), allowUnclaimed));
    return () -> {
      try {
        JobTestUtils.waitUntil(
            "operator reports", () -> next.hasReported() || flink.requestJobResult(job).isDone());
      } finally {
        cancelJob(job);
      }
      return next.hasReported() && next.hasRestoredExpectedState();
    };
  }

  /// Executes `run` with `flags` until every operator has reported, cancels the job, and returns
  /// the command's result.
  static CliResult runUntilReported(CliExtension shell, PreparedRestore next, Object... flags)
      throws Exception {
    Object[] arguments =
        next.buildCommand(Stream.concat(Stream.of("run"), Stream.of(flags)).toArray());
    var run = CompletableFuture.supplyAsync(() -> shell.run(arguments), Thread::startVirtualThread);
    JobTestUtils.waitUntil("operator reports", () -> run.isDone() || next.hasReported());
    assertThat(run).isNotDone();
    shell
        .run("cancel", shell.run("list", "--json").parseJson().at("/jobs/0/id").asString())
        .assertSuccess();
    return run.get();
  }

  /// Returns `leadingArguments`, followed by the class path, location and arguments of `source`.
  static Object[] buildCommand(ProgramSource source, Object... leadingArguments) {
    var arguments = new ArrayList<>(List.of(leadingArguments));
    source.classPath().forEach(entry -> arguments.addAll(List.of("-C", entry)));
    arguments.add(source.location());
    arguments.addAll(source.arguments());
    return arguments.toArray();
  }

  static Path createTempDirectory() throws IOException {
    return Files.createTempDirectory(JobTestUtils.ROOT.resolve("savepoint-cli/target"), "version");
  }

  private static JobID submitJob(ProgramSource source, SavepointRestoreSettings restore)
      throws Exception {
    if (flink == null) {
      flink = IdleJobSnapshotter.startCluster();
    }
    var settings =
        Configuration.fromMap(
            Map.of(
                "execution.checkpointing.dir",
                "file:" + createTempDirectory(),
                "state.backend.type",
                "rocksdb",
                "restart-strategy.type",
                "none"));
    try (Program program = Program.open(source, settings)) {
      JobPlan plan = program.planFirstJob();
      plan.setRestoreSettings(restore);
      return flink.submitJob(plan.prepareSubmission()).get().getJobID();
    }
  }

  private static boolean isRunning(JobID job) throws Exception {
    return StreamSupport.stream(
            flink.getExecutionGraph(job).get().getAllExecutionVertices().spliterator(), false)
        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
  }

  private static void cancelJob(JobID job) throws Exception {
    flink.cancelJob(job).exceptionally(_ -> null).get();
    flink.requestJobResult(job).get();
  }
}
