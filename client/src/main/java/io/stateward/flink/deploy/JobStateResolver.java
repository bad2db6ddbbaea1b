package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.runtime.rest.ConnectionException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.FutureUtils;

/// Determines the job state on which a deletion, an upgrade or a rollback depends: which snapshots
/// the jobs need, whether a job has terminated, and whether it has committed output. Each method
/// returns a confirmed result or throws; none substitutes a default for an unknown state.
///
/// Flink's REST API returns an empty or stale result for an unknown state in three cases:
///
/// - `/jobs/overview` omits a job whose JobMaster does not respond. So one job's absence is
///   confirmed by `/jobs/ID/status`, and a whole list by [ActiveJobCounter].
/// - A job without an execution graph has empty checkpoint statistics, whatever it has completed or
///   will restore. The adaptive scheduler has no graph while it waits for slots, even after a
///   restart, and a job that ends then keeps the empty statistics.
/// - Checkpoint statistics are cached, so they are read only after the cache has expired.
public final class JobStateResolver {
  /// How many times a cluster is queried before a changing job list is reported as unknown.
  private static final int MAX_ATTEMPTS = 3;

  private static final Duration CACHE_EXPIRY_MARGIN = Duration.ofMillis(50);

  private JobStateResolver() {}

  /// The snapshots that each job on `target`, and on the user's embedded clusters, would recover
  /// from, by job id. Terminated jobs are omitted.
  ///
  /// @param environment locates the embedded clusters
  /// @throws IOException if that cannot be determined for every job
  public static Map<String, List<String>> resolveRecoveryPoints(
      DeploymentTarget target, Map<String, String> environment)
      throws IOException, InterruptedException {
    List<FlinkClusterClient> clusters = new ArrayList<>(target.listClusters());
    if (!(target instanceof EmbeddedTarget)) {
      clusters.addAll(new EmbeddedTarget(environment, _ -> {}).listClusters());
    }
    Map<String, List<String>> recoveryPoints = new LinkedHashMap<>();
    for (FlinkClusterClient cluster : clusters) {
      // Jobs with a fixed id can share it across clusters.
      resolveRecoveryPoints(cluster)
          .forEach((jobId, paths) ->
              recoveryPoints.computeIfAbsent(jobId, _ -> new ArrayList<>()).addAll(paths));
    }
    return recoveryPoints;
  }

  static Map<String, List<String>> resolveRecoveryPoints(FlinkClusterClient cluster)
      throws JobException, InterruptedException {
    for (int attempt = 1; ; attempt++) {
      try {
        return queryRecoveryPoints(cluster);
      } catch (InconsistentResponseException e) {
        if (attempt == MAX_ATTEMPTS) {
          throw e;
        }
      } catch (ClusterUnreachableException e) {
        if (hasExited(cluster, e)) {
          return Map.of();
        }
        throw e;
      }
    }
  }

  /// The job's current state, or empty if the cluster confirms that it has no such job.
  ///
  /// @throws ClusterUnreachableException if the job is not listed and its absence is not confirmed
  static Optional<JobSummary> resolveSummary(FlinkClusterClient cluster, String jobId)
      throws JobException, InterruptedException {
    Optional<JobSummary> listed = findListedJob(cluster, jobId);
    if (listed.isPresent()) {
      return listed;
    }
    JobException statusFailure = null;
    try {
      cluster.rest().get("/jobs/" + jobId + "/status");
    } catch (ClusterUnreachableException e) {
      if (hasExited(cluster, e)) {
        return Optional.empty();
      }
      throw e;
    } catch (JobException e) {
      if (ExceptionUtils.findThrowableWithMessage(e, "FlinkJobNotFoundException").isPresent()) {
        return Optional.empty();
      }
      statusFailure = e;
    }
    listed = findListedJob(cluster, jobId);
    if (listed.isPresent()) {
      return listed;
    }
    String message =
        "the state of job %s is unknown: %s does not list it, and does not confirm its absence"
            .formatted(jobId, cluster.rest());
    throw new ClusterUnreachableException(
        message, statusFailure == null ? new JobException(message) : statusFailure);
  }

  /// Waits until the job has ended, and returns its terminal state. That is empty if its embedded
  /// cluster has exited, because that is never restarted.
  static Optional<String> awaitTerminalState(JobController job)
      throws JobException, InterruptedException {
    return Poller.pollUntil(() -> {
      Optional<JobSummary> summary = job.fetchSummary();
      if (summary.isEmpty() && !job.cluster().isEmbedded()) {
        throw createMissingJobException(job);
      }
      return summary.map(JobSummary::isTerminated).orElse(true)
          ? Optional.of(summary.map(JobSummary::state))
          : Optional.empty();
    });
  }

  /// Waits until a job that was stopped with a savepoint has finished.
  ///
  /// @throws JobException if it ended in another state, and so may have run past that savepoint
  public static void awaitFinished(JobController job) throws JobException, InterruptedException {
    Optional<String> otherState = awaitTerminalState(job).filter(it -> !it.equals("FINISHED"));
    if (otherState.isPresent()) {
      throw new JobException(
          "job %s is %s, not FINISHED, so it may have committed output after its savepoint"
              .formatted(job.id(), otherState.get()));
    }
  }

  /// Whether a job whose submission failed is on the cluster nevertheless.
  ///
  /// @throws JobException if the submission received no response, so that the job may still appear
  static boolean isSubmitted(JobController job, IOException submissionFailure)
      throws JobException, InterruptedException {
    if (Poller.pollUntil(() -> Optional.of(job.fetchSummary())).isPresent()) {
      return true;
    }
    if (ExceptionUtils.findThrowable(submissionFailure, JobStateResolver::isResponseMissing)
        .isPresent()) {
      throw new JobException(
          "the submission of job %s received no response, and the cluster may still start it"
              .formatted(job.id()),
          submissionFailure);
    }
    return false;
  }

  /// The last snapshot that an ended job completed, or empty if it completed none, and so has
  /// committed no output. The job must have been restored from a savepoint, and polled through
  /// `job` since its submission.
  static Optional<String> resolveLastCheckpoint(JobController job)
      throws JobException, InterruptedException {
    awaitCacheExpiry(job.cluster());
    CheckpointStatistics statistics = CheckpointStatistics.fetch(job);
    Optional<String> lastCheckpoint = statistics.findLastCompletedPath();
    // Statistics from an execution graph name the restored savepoint, if nothing else.
    if (lastCheckpoint.isPresent() || !statistics.isEmpty()) {
      return lastCheckpoint;
    }
    if (job.mayHaveStarted() || job.hasRuntimeFailure()) {
      throw new JobException(
          ("job %s has ended with empty checkpoint statistics, so whether it has committed output"
                  + " is unknown\nLook for its checkpoints before restoring the savepoint.")
              .formatted(job.id()));
    }
    return Optional.empty();
  }

  static JobException createMissingJobException(JobController job) {
    return new JobException(
        "the cluster no longer has job " + job.id() + ", so its terminal state is unknown");
  }

  private static Map<String, List<String>> queryRecoveryPoints(FlinkClusterClient cluster)
      throws JobException, InterruptedException {
    List<JobSummary> jobsBefore = listRunningJobs(cluster.listJobs());
    if (!jobsBefore.isEmpty()) {
      awaitCacheExpiry(cluster);
    }
    int activeJobCount = ActiveJobCounter.countJobs(cluster);
    Map<String, CheckpointStatistics> statisticsByJobId = new HashMap<>();
    for (JobSummary job : jobsBefore) {
      statisticsByJobId.put(
          job.id(), CheckpointStatistics.fetch(new JobController(cluster, job.id())));
    }
    List<JobSummary> allJobs = cluster.listJobs();
    List<JobSummary> jobsAfter = listRunningJobs(allJobs);
    String address = cluster.rest().toString();
    if (jobsAfter.size() < activeJobCount) {
      throw new InconsistentResponseException(
          "%s has %d active jobs and lists %d: a job is being submitted, or does not respond"
              .formatted(address, activeJobCount, jobsAfter.size()));
    }
    if (cluster.isEmbedded() && allJobs.isEmpty()) {
      throw new InconsistentResponseException(
          "the embedded Flink at " + address + " has not received its job yet");
    }
    for (JobSummary job : jobsBefore) {
      if (allJobs.stream().noneMatch(other -> other.id().equals(job.id()))) {
        throw new JobException("job " + job.id() + " is missing from the job list of " + address);
      }
    }
    Map<String, List<String>> recoveryPoints = new LinkedHashMap<>();
    for (JobSummary job : jobsAfter) {
      CheckpointStatistics statistics = statisticsByJobId.get(job.id());
      if (statistics == null) {
        throw new InconsistentResponseException(
            "job " + job.id() + " started while the cluster was being queried");
      }
      // Empty statistics are reliable if no task changed its state while they could be cached.
      boolean unchanged = job.isFullyRunning() && jobsBefore.contains(job);
      if (statistics.isEmpty()
          && !statistics.isDisabled()
          && (!unchanged || statistics.hasRestored())) {
        throw new InconsistentResponseException(
            "job %s is starting or restarting (%d of %d tasks run), with empty checkpoint statistics"
                .formatted(job.id(), job.startedTaskCount(), job.taskCount()));
      }
      recoveryPoints.put(job.id(), statistics.getRecoveryPaths());
    }
    return recoveryPoints;
  }

  /// The jobs that have not ended, all of which must be `RUNNING`.
  private static List<JobSummary> listRunningJobs(List<JobSummary> jobs) throws JobException {
    List<JobSummary> activeJobs = jobs.stream().filter(job -> !job.isTerminated()).toList();
    for (JobSummary job : activeJobs) {
      if (!job.state().equals("RUNNING")) {
        throw new JobException(
            "job %s is %s, and only a RUNNING job reports which snapshots it needs"
                .formatted(job.id(), job.state()));
      }
    }
    return activeJobs;
  }

  private static Optional<JobSummary> findListedJob(FlinkClusterClient cluster, String jobId)
      throws JobException, InterruptedException {
    return cluster.listJobs().stream().filter(job -> job.id().equals(jobId)).findFirst();
  }

  /// Sleeps until the caches of checkpoint statistics and execution graphs hold no entry from
  /// before this call.
  private static void awaitCacheExpiry(FlinkClusterClient cluster)
      throws JobException, InterruptedException {
    Configuration settings = cluster.fetchConfiguration();
    Duration timeout =
        Collections.max(
            List.of(
                settings.get(RestOptions.CACHE_CHECKPOINT_STATISTICS_TIMEOUT),
                settings
                    .getOptional(RestOptions.CACHE_EXECUTION_GRAPH_TIMEOUT)
                    .orElseGet(() -> settings.get(WebOptions.REFRESH_INTERVAL))));
    Thread.sleep(timeout.plus(CACHE_EXPIRY_MARGIN));
  }

  private static boolean hasExited(
      FlinkClusterClient cluster, ClusterUnreachableException failure) {
    return cluster.isEmbedded() && failure.isConnectionRefused();
  }

  private static boolean isResponseMissing(Throwable cause) {
    return cause instanceof ClusterUnreachableException
        || cause instanceof TimeoutException
        || cause instanceof ConnectionException
        || cause instanceof FutureUtils.RetryException
        // A timeout inside the cluster arrives as the text of a stack trace.
        || String.valueOf(cause.getMessage()).contains("AskTimeoutException");
  }

  /// The responses of one query contradict each other, as they do when a job starts or ends.
  private static final class InconsistentResponseException extends JobException {
    private static final long serialVersionUID = 1L;

    InconsistentResponseException(String message) {
      super(message);
    }
  }
}
