package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.common.JobID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Prevents a per-job YARN application from shutting down while this process submits the job,
/// fetches its result or upgrades it.
///
/// A lease is sent as a Flink client heartbeat, with a job id that [#isLease] recognizes. The
/// heartbeat holds a duration instead of a timestamp, because the two hosts' clocks may differ.
public final class Lease implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final long LEASE_ID_MARKER = 0x5374617465776172L;
  private static final Duration LEASE_DURATION = Duration.ofMinutes(1);
  private static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(5);

  private final FlinkClusterClient cluster;
  private final JobID id = new JobID(ThreadLocalRandom.current().nextLong(), LEASE_ID_MARKER);
  private final Thread renewalThread = Thread.ofVirtual().unstarted(this::renewPeriodically);

  private Lease(FlinkClusterClient cluster) {
    this.cluster = cluster;
  }

  /// Whether a heartbeat under this id is a lease.
  public static boolean isLease(JobID id) {
    return id.getUpperPart() == LEASE_ID_MARKER;
  }

  static Lease acquire(FlinkClusterClient cluster) throws JobException, InterruptedException {
    var lease = new Lease(cluster);
    lease.sendHeartbeat(LEASE_DURATION);
    lease.renewalThread.start();
    return lease;
  }

  @Override
  public void close() {
    renewalThread.interrupt();
    try {
      renewalThread.join();
      sendHeartbeat(Duration.ZERO);
    } catch (JobException e) {
      LOG.debug("Cannot release lease {}; it expires after {}", id, LEASE_DURATION, e);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void renewPeriodically() {
    try {
      while (true) {
        Thread.sleep(RENEWAL_INTERVAL);
        try {
          sendHeartbeat(LEASE_DURATION);
        } catch (JobException e) {
          LOG.debug("Cannot renew lease {}", id, e);
        }
      }
    } catch (InterruptedException _) {
      // The lease was released.
    }
  }

  private void sendHeartbeat(Duration duration) throws JobException, InterruptedException {
    cluster
        .rest()
        .patch("/jobs/" + id + "/clientHeartbeat", Map.of("expiredTimestamp", duration.toMillis()));
  }
}
