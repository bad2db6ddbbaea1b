package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import io.stateward.flink.job.RootCauseFormatter;
import io.stateward.remedy.Remedy;
import io.stateward.savepoint.io.ProgressListener;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.util.AbstractID;

/// Controls one job of a [FlinkClusterClient].
public final class JobController {
  /// How long a job may wait for slots, or keep restarting, before a snapshot request fails.
  private static final Duration START_TIMEOUT = Duration.ofSeconds(15);

  private final FlinkClusterClient cluster;
  private final String id;
  private volatile boolean mayHaveStarted;

  /// A failure that made the job restart or end.
  ///
  /// @param timestampMillis the failure time, in milliseconds since the epoch
  /// @param reason its root cause, on one line
  public record Failure(long timestampMillis, String reason) {}

  JobController(FlinkClusterClient cluster, String id) {
    this.cluster = cluster;
    this.id = id;
  }

  /// The job's id.
  public String id() {
    return id;
  }

  /// The cluster that runs the job.
  public FlinkClusterClient cluster() {
    return cluster;
  }

  /// Fetches the job's current state. Returns empty if the cluster confirms that it has no such
  /// job, or if the job's embedded cluster has exited.
  public Optional<JobSummary> fetchSummary() throws JobException, InterruptedException {
    Optional<JobSummary> summary;
    try {
      summary = JobStateResolver.resolveSummary(cluster, id);
    } catch (JobException e) {
      mayHaveStarted = true;
      throw e;
    }
    if (summary
        .filter(job -> job.startedTaskCount() > 0 || job.state().equals("RESTARTING"))
        .isPresent()) {
      mayHaveStarted = true;
    }
    return summary;
  }

  /// Whether a call of [#fetchSummary] has observed a started task or a restart, or has failed.
  boolean mayHaveStarted() {
    return mayHaveStarted;
  }

  /// Fetches the latest entry of the job's exception history, if any.
  public Optional<Failure> fetchLastFailure() throws JobException, InterruptedException {
    JsonNode lastEntry = fetchLastException();
    return lastEntry.isMissingNode()
        ? Optional.empty()
        : Optional.of(
            new Failure(
                lastEntry.path("timestamp").asLong(),
                RootCauseFormatter.formatRootCause(lastEntry.path("stacktrace").asText())));
  }

  /// Whether the job's exception history holds a failure from after its initialization.
  boolean hasRuntimeFailure() throws JobException, InterruptedException {
    JsonNode lastEntry = fetchLastException();
    return !lastEntry.isMissingNode()
        && !lastEntry.path("exceptionName").asText().endsWith(".JobInitializationException");
  }

  private JsonNode fetchLastException() throws JobException, InterruptedException {
    return getResource("/exceptions?maxExceptions=1").at("/exceptionHistory/entries/0");
  }

  /// Cancels the job and waits until it has ended.
  public void cancel() throws JobException, InterruptedException {
    try {
      cluster.rest().patch("/jobs/" + id + "?mode=cancel");
    } catch (JobException e) {
      if (fetchSummary().filter(JobSummary::isTerminated).isEmpty()) {
        throw e;
      }
    }
    awaitTermination();
  }

  /// Takes a savepoint, cancels the job, and returns the savepoint's URI once the job has ended.
  ///
  /// @param request the directory and the format; its post-savepoint action is ignored
  /// @throws JobException with that URI, if the savepoint is complete but termination is not
  ///   confirmed
  public String cancelWithSavepoint(SavepointRequest request, ProgressListener progress)
      throws JobException, InterruptedException {
    String path =
        takeSavepoint(
            new SavepointRequest(
                request.directory(), request.format(), SavepointRequest.PostSavepointAction.CANCEL),
            progress);
    try {
      awaitTermination();
    } catch (JobException e) {
      throw new JobException(
          "the savepoint is stored in %s, but job %s is not known to have ended: %s"
              .formatted(path, id, e.getMessage()),
          e);
    }
    return path;
  }

  /// Waits until the job has ended.
  public void awaitTermination() throws JobException, InterruptedException {
    JobStateResolver.awaitTerminalState(this);
  }

  /// Takes a savepoint, waits for it without a timeout, and returns its URI.
  public String takeSavepoint(SavepointRequest request, ProgressListener progress)
      throws JobException, InterruptedException {
    String triggerId = triggerSavepoint(request);
    return awaitSnapshot("savepoint", "/savepoints/" + triggerId, progress)
        .path("location")
        .asText();
  }

  /// Starts a savepoint and returns Flink's id for the request.
  public String triggerSavepoint(SavepointRequest request)
      throws JobException, InterruptedException {
    try {
      return triggerSnapshot(request.getResourcePath(), request.createBody());
    } catch (JobException e) {
      if (request.directory() == null && String.valueOf(e.getMessage()).contains("is not set")) {
        throw new JobException(
            "no directory for the savepoint\n"
                + "Specify a directory, or set execution.checkpointing.savepoint-dir.",
            e);
      }
      throw e;
    }
  }

  /// Takes a checkpoint, waits for it without a timeout, and returns its id.
  ///
  /// @param full whether it must share no files with earlier ones
  public long takeCheckpoint(boolean full, ProgressListener progress)
      throws JobException, InterruptedException {
    String triggerId =
        triggerSnapshot("/checkpoints", Map.of("checkpointType", full ? "FULL" : "CONFIGURED"));
    return awaitSnapshot("checkpoint", "/checkpoints/" + triggerId, progress)
        .path("checkpointId")
        .asLong();
  }

  /// Waits until all tasks are running or the job has terminated, and returns its last state.
  ///
  /// [#START_TIMEOUT] applies only if no task is restoring or the job has had a failure, so a long
  /// restore does not time out.
  public Optional<JobSummary> awaitStart() throws JobException, InterruptedException {
    Deadline deadline = Deadline.after(START_TIMEOUT);
    return Poller.pollUntil(() -> {
      Optional<JobSummary> currentState = fetchSummary();
      boolean waiting =
          currentState.isPresent()
              && !currentState.get().isTerminated()
              && !currentState.get().isFullyRunning();
      boolean overdue =
          waiting
              && deadline.isExpired()
              && (currentState.get().restoringTaskCount() == 0 || fetchLastFailure().isPresent());
      return waiting && !overdue ? Optional.empty() : Optional.of(currentState);
    });
  }

  /// Waits for the job to start, because Flink rejects snapshot requests until all tasks run. Then
  /// posts `body` to `resource`, and returns the request id.
  private String triggerSnapshot(String resource, Map<String, ?> body)
      throws JobException, InterruptedException {
    JobSummary job = awaitStart().orElseThrow(() -> new JobException("job " + id + " has ended"));
    if (!job.isFullyRunning()) {
      throw new JobException(
          "job %s is %s, with %d of its %d tasks running"
                  .formatted(id, job.state(), job.startedTaskCount(), job.taskCount())
              + fetchLastFailure()
                  .map(lastEntry -> "\nLast failure: " + lastEntry.reason())
                  .orElse(""));
    }
    // Requests with the same trigger id are idempotent, so a lost response can be retried.
    var request = new HashMap<String, Object>(body);
    request.put("triggerId", new AbstractID().toHexString());
    return Poller.pollUntil(
            () -> Optional.of(cluster.rest().post("/jobs/" + id + resource, request)))
        .path("request-id")
        .asText();
  }

  private JsonNode awaitSnapshot(String snapshotType, String resource, ProgressListener progress)
      throws JobException, InterruptedException {
    JsonNode operationResult;
    try {
      operationResult =
          Poller.pollUntil(() -> {
            JsonNode status = getResource(resource);
            if (status.at("/status/id").asText().equals("COMPLETED")) {
              return Optional.of(status.path("operation"));
            }
            reportProgress(progress);
            return Optional.empty();
          });
    } catch (JobException e) {
      // The status of a trigger is stored only in the JobManager that received it.
      throw new JobException(
          ("cannot get the status of the %s of job %s, possibly after a JobManager failover: %s\n"
                  + "It may have completed: see %s and %s before trying again.")
              .formatted(
                  snapshotType,
                  id,
                  String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
                  Remedy.Hint.LIST_SNAPSHOTS.format(),
                  Remedy.Hint.LIST_JOBS.format()),
          e);
    }
    JsonNode cause =
        operationResult.has("failureCause")
            ? operationResult.get("failureCause")
            : operationResult.path("failure-cause");
    if (cause.isObject()) {
      String trace = cause.path("stack-trace").asText();
      throw new JobException(
          "the %s of job %s failed: %s"
              .formatted(snapshotType, id, RootCauseFormatter.formatRootCause(trace)),
          new IOException(trace));
    }
    return operationResult;
  }

  private void reportProgress(ProgressListener progress) throws InterruptedException {
    try {
      for (JsonNode snapshot : getResource("/checkpoints").path("history")) {
        if (snapshot.path("status").asText().equals("IN_PROGRESS")) {
          progress.update(
              snapshot.path("num_acknowledged_subtasks").asLong(),
              snapshot.path("num_subtasks").asLong());
          return;
        }
      }
    } catch (JobException _) {
      // A job that is stopping has no statistics; the trigger's status determines the result.
    }
  }

  JsonNode getResource(String resource) throws JobException, InterruptedException {
    return cluster.rest().get("/jobs/" + id + resource);
  }
}
