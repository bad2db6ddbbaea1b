package io.stateward.flink.deploy;

import static io.stateward.flink.deploy.StubFlinkRestServer.JOB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Tests responses that a real cluster returns only during a race or a failure.
@Timeout(60)
class JobStateResolverTest {
  private static final String CHECKPOINTS = "GET /jobs/" + JOB + "/checkpoints";
  private static final String STATUS = "GET /jobs/" + JOB + "/status";
  private static final String APPLICATIONS = "GET /applications/overview";
  private static final String METRICS = "GET /jobmanager/metrics";
  private static final String EMPTY_STATISTICS = "{'counts': {'restored': 0}, 'latest': {}}";
  private static final String NOT_FOUND = "{'errors': ['Not found']}";

  @AutoClose final StubFlinkRestServer flink = new StubFlinkRestServer();

  JobStateResolverTest() throws IOException {}

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INITIALIZING",
        "CREATED",
        "RESTARTING",
        "SUSPENDED",
        "RECONCILING",
        "FAILING",
        "CANCELLING",
        "FUTURE_STATE"
      })
  void rejectsJobInTransitionalState(String state) {
    flink.state = state;
    flink.stubRequest(CHECKPOINTS, _ -> formatStatistics(1));

    assertThatThrownBy(this::resolveRecoveryPoints).hasMessageContainingAll(JOB, "is " + state);
  }

  @ParameterizedTest
  @ValueSource(strings = {"FINISHED", "CANCELED", "FAILED"})
  void omitsTerminatedJob(String state) throws Exception {
    flink.state = state;

    assertThat(resolveRecoveryPoints()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {EMPTY_STATISTICS, "{'errors': ['Checkpointing has not been enabled.']}"})
  void returnsNoPathsForRunningJobWithoutSnapshots(String statistics) throws Exception {
    flink.stubRequest(CHECKPOINTS, _ -> statistics);

    assertThat(resolveRecoveryPoints()).containsExactly(Map.entry(JOB, List.of()));
  }

  @Test
  void rejectsEmptyStatisticsWhileTasksAreNotRunning() {
    flink.runningTaskCount = 0;
    flink.stubRequest(CHECKPOINTS, _ -> EMPTY_STATISTICS);

    assertThatThrownBy(this::resolveRecoveryPoints).hasMessageContaining("0 of 1 tasks");
  }

  @Test
  void rejectsEmptyStatisticsWithRestoreCount() {
    flink.stubRequest(CHECKPOINTS, _ -> "{'counts': {'restored': 1}, 'latest': {}}");

    assertThatThrownBy(this::resolveRecoveryPoints).hasMessageContaining("empty checkpoint");
  }

  @Test
  void refetchesEmptyStatisticsAfterRestart() throws Exception {
    flink.stubRequest(
        CHECKPOINTS,
        _ -> {
          flink.lastModification = 2;
          flink.stubRequest(CHECKPOINTS, _ -> formatStatistics(7));
          return EMPTY_STATISTICS;
        });

    assertThat(resolveRecoveryPoints()).containsExactly(Map.entry(JOB, List.of("/job/chk-7")));
  }

  @Test
  void waitsForStatisticsCacheExpiry() throws Exception {
    flink.stubRequest(
        "GET /jobmanager/config",
        _ -> {
          Deadline expiry = Deadline.after(Duration.ofMillis(300));
          flink.stubRequest(CHECKPOINTS, _ -> formatStatistics(expiry.isExpired() ? 2 : 1));
          return "[{'key': 'rest.cache.checkpoint-statistics.timeout', 'value': '300 ms'},"
              + " {'key': 'web.refresh-interval', 'value': '1 ms'}]";
        });

    assertThat(resolveRecoveryPoints()).containsExactly(Map.entry(JOB, List.of("/job/chk-2")));
  }

  @Test
  void detectsUnlistedJobFromApplicationOverview() {
    flink.listed = false;
    assertThatThrownBy(this::resolveRecoveryPoints)
        .hasMessageContaining("1 active jobs and lists 0");

    flink.stubRequest(APPLICATIONS, _ -> "{'applications': [{'status': 'RUNNING', 'jobs': {}}]}");
    assertThatThrownBy(this::resolveRecoveryPoints)
        .hasMessageContaining("1 active jobs and lists 0");
  }

  @Test
  void detectsUnlistedJobFromRefreshedMetric() throws Exception {
    var requestCount = new AtomicInteger();
    flink.stubRequest(APPLICATIONS, _ -> NOT_FOUND);
    flink.stubRequest(CHECKPOINTS, _ -> formatStatistics(1));
    flink.stubRequest(
        METRICS,
        _ -> {
          int fetchCount = requestCount.getAndIncrement() / 3;
          return "[{'id': 'numRunningJobs', 'value': '%d'}, {'id': 'Status.JVM.CPU.Time', 'value': '%d'}]"
              .formatted(Math.min(fetchCount, 1), fetchCount);
        });

    flink.listed = false;
    assertThatThrownBy(this::resolveRecoveryPoints)
        .hasMessageContaining("1 active jobs and lists 0");

    flink.listed = true;
    assertThat(resolveRecoveryPoints()).hasSize(1);
  }

  @Test
  void rejectsJobListWithoutCountMetric() {
    flink.listed = false;
    flink.stubRequest(APPLICATIONS, _ -> NOT_FOUND);
    flink.stubRequest(METRICS, _ -> "[]");
    flink.stubRequest(
        "GET /jobmanager/config",
        _ -> "[{'key': 'metrics.fetcher.update-interval', 'value': '0'}]");

    assertThatThrownBy(this::resolveRecoveryPoints)
        .hasMessageContaining("metrics.fetcher.update-interval is 0 ms");
  }

  @Test
  void treatsUnlistedJobAsNotTerminated() throws Exception {
    var requestCount = new AtomicInteger();
    flink.listed = false;
    assertThatThrownBy(() -> flink.createJobController().fetchSummary())
        .hasMessageContainingAll(JOB, "is unknown");

    flink.stubRequest(
        STATUS,
        _ -> {
          if (requestCount.incrementAndGet() == 3) {
            flink.state = "FINISHED";
            flink.listed = true;
          }
          return "{'errors': ['RecipientUnreachableException']}";
        });
    JobStateResolver.awaitFinished(flink.createJobController());

    assertThat(requestCount).hasValue(3);
  }

  @Test
  void reportsUnknownTerminalStateForMissingJob() throws Exception {
    flink.listed = false;
    flink.stubRequest(STATUS, _ -> StubFlinkRestServer.JOB_NOT_FOUND);
    flink.stubRequest("PATCH /jobs/" + JOB, _ -> "{}");

    assertThat(flink.createJobController().fetchSummary()).isEmpty();
    assertThatThrownBy(() -> flink.createJobController().cancel())
        .hasMessageContaining("terminal state is unknown");
    assertThatThrownBy(() -> JobStateResolver.awaitFinished(flink.createJobController()))
        .hasMessageContaining("terminal state is unknown");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CANCELED", "FAILED"})
  void requiresFinishedStateAfterStop(String state) {
    flink.state = state;

    assertThatThrownBy(() -> JobStateResolver.awaitFinished(flink.createJobController()))
        .hasMessageContaining("is " + state + ", not FINISHED");
  }

  private Map<String, List<String>> resolveRecoveryPoints()
      throws JobException, InterruptedException {
    return JobStateResolver.resolveRecoveryPoints(flink.createJobController().cluster());
  }

  private static String formatStatistics(int checkpointId) {
    return "{'latest': {'completed': {'id': %d, 'external_path': '/job/chk-%1$d'}}}"
        .formatted(checkpointId);
  }
}
