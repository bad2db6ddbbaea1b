package io.stateward.yarn;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.clusterframework.ApplicationStatus;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.messages.webmonitor.JobDetails;
import org.junit.jupiter.api.Test;

class IdleShutdownPolicyTest {
  private static final Duration LEASE_DURATION = Duration.ofMinutes(1);

  private long now = Long.MAX_VALUE - 1000;
  private final IdleShutdownPolicy policy = new IdleShutdownPolicy(() -> now);

  private boolean shouldShutDownAfter(Duration elapsed) {
    now += elapsed.toNanos();
    return policy.shouldShutDown(false);
  }

  @Test
  void shutsDownAfterFirstClientTimeout() {
    assertThat(shouldShutDownAfter(IdleShutdownPolicy.FIRST_CLIENT_TIMEOUT.minusMillis(1)))
        .isFalse();
    assertThat(shouldShutDownAfter(Duration.ofMillis(1))).isTrue();
  }

  @Test
  void delaysShutdownAfterJobTerminates() {
    now += Duration.ofDays(400).toNanos();
    assertThat(policy.shouldShutDown(true)).isFalse();
    assertThat(shouldShutDownAfter(IdleShutdownPolicy.SHUTDOWN_DELAY.minusMillis(1))).isFalse();
    assertThat(shouldShutDownAfter(Duration.ofMillis(1))).isTrue();
  }

  @Test
  void keepsLeaseUntilReleasedOrExpired() {
    var releasedLease = new JobID();
    policy.updateLease(releasedLease, LEASE_DURATION);
    policy.updateLease(new JobID(), LEASE_DURATION);
    policy.updateLease(releasedLease, Duration.ZERO);
    assertThat(shouldShutDownAfter(LEASE_DURATION.minusMillis(1))).isFalse();
    assertThat(shouldShutDownAfter(Duration.ofMillis(1))).isTrue();
  }

  @Test
  void usesStatusOfLastTerminatedJob() {
    assertThat(
            IdleShutdownPolicy.getFinalStatus(
                List.of(
                    createTerminatedJob(JobStatus.FAILED, 2),
                    createTerminatedJob(JobStatus.FINISHED, 1))))
        .isEqualTo(ApplicationStatus.FAILED);
    assertThat(
            IdleShutdownPolicy.getFinalStatus(
                List.of(
                    createTerminatedJob(JobStatus.FAILED, 1),
                    createTerminatedJob(JobStatus.CANCELED, 2))))
        .isEqualTo(ApplicationStatus.CANCELED);
    assertThat(IdleShutdownPolicy.getFinalStatus(List.of())).isEqualTo(ApplicationStatus.FAILED);
  }

  private static JobDetails createTerminatedJob(JobStatus status, long endTime) {
    int[] tasks = new int[ExecutionState.values().length];
    return new JobDetails(new JobID(), "job", 0, endTime, endTime, status, endTime, tasks, 0);
  }
}
