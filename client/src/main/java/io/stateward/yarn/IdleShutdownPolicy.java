package io.stateward.yarn;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.clusterframework.ApplicationStatus;
import org.apache.flink.runtime.messages.webmonitor.JobDetails;

/// Decides when a per-job application shuts down: no job is running, and no client holds a lease.
final class IdleShutdownPolicy {
  /// Timeout for the first lease or job, in case the client exited during the deployment.
  static final Duration FIRST_CLIENT_TIMEOUT = Duration.ofMinutes(2);

  /// Delay after the last job terminates, so that a client can fetch its terminal state.
  static final Duration SHUTDOWN_DELAY = Duration.ofSeconds(5);

  private final LongSupplier nanoClock;
  private final Map<JobID, Long> expiryByLeaseId = new HashMap<>();
  private long earliestShutdownNanos;
  private boolean awaitingFirstClient = true;

  IdleShutdownPolicy(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    earliestShutdownNanos = nanoClock.getAsLong() + FIRST_CLIENT_TIMEOUT.toNanos();
  }

  /// The status of the job that ended last.
  static ApplicationStatus getFinalStatus(Collection<JobDetails> terminatedJobs) {
    return terminatedJobs.stream()
        .max(Comparator.comparingLong(JobDetails::getEndTime))
        .map(job -> ApplicationStatus.fromJobStatus(job.getStatus()))
        .orElse(ApplicationStatus.FAILED);
  }

  /// Acquires or renews the lease `leaseId`. A `duration` of zero releases it.
  void updateLease(JobID leaseId, Duration duration) {
    long now = nanoClock.getAsLong();
    expiryByLeaseId.put(leaseId, now + duration.toNanos());
    if (awaitingFirstClient) {
      awaitingFirstClient = false;
      earliestShutdownNanos = now;
    }
  }

  /// @param hasActiveJob whether a job is running
  boolean shouldShutDown(boolean hasActiveJob) {
    long now = nanoClock.getAsLong();
    if (hasActiveJob) {
      awaitingFirstClient = false;
      earliestShutdownNanos = now + SHUTDOWN_DELAY.toNanos();
    }
    expiryByLeaseId.values().removeIf(expiry -> expiry - now <= 0);
    return expiryByLeaseId.isEmpty() && now - earliestShutdownNanos >= 0;
  }
}
