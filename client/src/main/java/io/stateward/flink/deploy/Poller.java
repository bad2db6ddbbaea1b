package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import java.time.Duration;
import java.util.Optional;

/// Polls a cluster with exponential back-off until a condition returns a value.
final class Poller {
  private static final Duration INITIAL_POLL_INTERVAL = Duration.ofMillis(20);
  private static final Duration MAX_POLL_INTERVAL = Duration.ofMillis(500);

  /// How long the cluster may be continuously unreachable during polling.
  private static final Duration OUTAGE_TIMEOUT = Duration.ofSeconds(15);

  @FunctionalInterface
  interface Condition<T> {
    Optional<T> evaluate() throws JobException, InterruptedException;
  }

  private Poller() {}

  /// Polls until `condition` returns a value. There is no timeout while the cluster is reachable.
  static <T> T pollUntil(Condition<T> condition) throws JobException, InterruptedException {
    Duration interval = INITIAL_POLL_INTERVAL;
    Deadline outageDeadline = Deadline.after(OUTAGE_TIMEOUT);
    boolean hasFailed = false;
    while (true) {
      try {
        Optional<T> result = condition.evaluate();
        if (result.isPresent()) {
          return result.get();
        }
        outageDeadline = Deadline.after(OUTAGE_TIMEOUT);
        hasFailed = false;
      } catch (ClusterUnreachableException e) {
        // A server that is shutting down may never answer, and one request can outlast the
        // deadline.
        if (hasFailed && outageDeadline.isExpired()) {
          throw e;
        }
        hasFailed = true;
      }
      Thread.sleep(interval);
      if (interval.compareTo(MAX_POLL_INTERVAL) < 0) {
        interval = interval.plus(interval.dividedBy(4));
      }
    }
  }
}
