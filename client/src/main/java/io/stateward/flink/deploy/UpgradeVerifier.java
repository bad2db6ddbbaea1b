package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;

/// Starts the new job of an upgrade, and verifies that it completes a checkpoint.
///
/// A job commits its output when a checkpoint completes. A job that terminated before its first
/// checkpoint can therefore be rolled back to the same savepoint. After a checkpoint, a rollback
/// would commit that output twice.
public final class UpgradeVerifier {
  private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

  /// The result of the verification.
  public sealed interface Result {}

  /// The job has completed a checkpoint, or has finished.
  public record Confirmed() implements Result {}

  /// The job has ended, or never started, and has committed no output.
  public record FailedBeforeCheckpoint(String reason) implements Result {}

  /// The job has ended after a checkpoint.
  ///
  /// @param checkpoint the path of the last completed checkpoint, which may have been deleted
  public record FailedAfterCheckpoint(String reason, String checkpoint) implements Result {}

  private UpgradeVerifier() {}

  /// Starts the job, and cancels it if it has completed no checkpoint within `timeout`.
  ///
  /// @param onSubmitted called when the cluster has accepted the job
  /// @throws IOException if the job's state cannot be determined
  public static Result run(
      PreparedJob preparedJob,
      SavepointRestoreSettings restore,
      Duration timeout,
      Consumer<JobController> onSubmitted)
      throws IOException, InterruptedException {
    var accepted = new AtomicBoolean();
    String reason;
    try {
      boolean confirmed =
          Deadline.callWithTimeout(
              timeout,
              "it completed no checkpoint",
              () -> {
                JobController job = preparedJob.start(restore);
                accepted.set(true);
                onSubmitted.accept(job);
                return awaitFirstCheckpoint(job);
              });
      if (confirmed) {
        return new Confirmed();
      }
      reason = "the job terminated";
    } catch (IOException e) {
      reason = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      Optional<JobController> submittedJob = preparedJob.findSubmittedJob();
      if (submittedJob.isEmpty()
          || (!accepted.get() && !JobStateResolver.isSubmitted(submittedJob.get(), e))) {
        return new FailedBeforeCheckpoint(reason);
      }
    }
    return cancelAndClassify(preparedJob.findSubmittedJob().orElseThrow(), reason);
  }

  /// Returns true once the job has completed a checkpoint or finished, and false if it failed or
  /// was cancelled.
  private static boolean awaitFirstCheckpoint(JobController job)
      throws JobException, InterruptedException {
    while (true) {
      JobSummary summary =
          Poller.pollUntil(() ->
              Optional.of(requireSummary(job))
                  .filter(it -> it.isTerminated() || it.isFullyRunning()));
      if (summary.isTerminated()) {
        return summary.state().equals("FINISHED");
      }
      try {
        if (CheckpointStatistics.fetch(job).findLastCompletedPath().isEmpty()) {
          job.takeCheckpoint(false, (_, _) -> {});
        }
        return true;
      } catch (JobException _) {
        // The job may recover after a restart. Retry until it terminates or the timeout expires.
        Thread.sleep(RETRY_DELAY);
      }
    }
  }

  private static Result cancelAndClassify(JobController job, String initialReason)
      throws JobException, InterruptedException {
    if (!Poller.pollUntil(() -> Optional.of(requireSummary(job))).isTerminated()) {
      job.cancel();
    }
    if (requireSummary(job).state().equals("FINISHED")) {
      return new Confirmed();
    }
    Optional<String> checkpoint = JobStateResolver.resolveLastCheckpoint(job);
    String reason =
        initialReason
            + job.fetchLastFailure()
                .map(JobController.Failure::reason)
                .filter(cause -> !initialReason.contains(cause))
                .map(cause -> "; its last failure: " + cause)
                .orElse("");
    return checkpoint.isEmpty()
        ? new FailedBeforeCheckpoint(reason)
        : new FailedAfterCheckpoint(reason, checkpoint.get());
  }

  private static JobSummary requireSummary(JobController job)
      throws JobException, InterruptedException {
    return job.fetchSummary().orElseThrow(() -> JobStateResolver.createMissingJobException(job));
  }
}
