package io.stateward.flink.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Tests race conditions of an upgrade that cannot be reproduced reliably on a real cluster.
@Timeout(60)
class UpgradeVerifierTest {
  private static final String CHECKPOINTS = "GET /jobs/" + StubFlinkRestServer.JOB + "/checkpoints";
  private static final String STATUS = "GET /jobs/" + StubFlinkRestServer.JOB + "/status";
  private static final String EMPTY_STATISTICS = "{'counts': {'restored': 0}, 'latest': {}}";

  @AutoClose final StubFlinkRestServer flink = new StubFlinkRestServer();

  UpgradeVerifierTest() throws IOException {}

  @Test
  void reportsCheckpointCompletedDuringCancellation() throws Exception {
    flink.state = "RESTARTING";
    flink.stubRequest(
        "PATCH /jobs/" + StubFlinkRestServer.JOB,
        _ -> {
          flink.state = "CANCELED";
          flink.stubRequest(
              CHECKPOINTS, _ -> "{'latest': {'completed': {'external_path': 'chk-8'}}}");
          return "{}";
        });

    assertThat(runVerifier())
        .isEqualTo(
            new UpgradeVerifier.FailedAfterCheckpoint(
                "it completed no checkpoint within 3 s", "chk-8"));
  }

  @Test
  void reportsCheckpointCompletedBeforeFailover() throws Exception {
    flink.state = "FAILED";
    String restored =
        "{'latest': {'restored': {'restore_timestamp': 1, 'is_savepoint': %s, 'external_path': 'x'}}}";

    flink.stubRequest(CHECKPOINTS, _ -> restored.formatted(false));
    assertThat(runVerifier())
        .isEqualTo(new UpgradeVerifier.FailedAfterCheckpoint("the job terminated", "x"));

    flink.stubRequest(CHECKPOINTS, _ -> restored.formatted(true));
    assertThat(runVerifier())
        .isEqualTo(new UpgradeVerifier.FailedBeforeCheckpoint("the job terminated"));
  }

  @Test
  void confirmsFinishedJob() throws Exception {
    flink.state = "FINISHED";

    assertThat(runVerifier()).isEqualTo(new UpgradeVerifier.Confirmed());
  }

  @Test
  void failsWhenCheckpointStatisticsAreUnavailable() {
    flink.state = "FAILED";

    assertThatThrownBy(this::runVerifier).isInstanceOf(JobException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {EMPTY_STATISTICS, "{'errors': ['Checkpointing has not been enabled.']}"})
  void acceptsEmptyStatisticsOnlyIfJobNeverStarted(String statistics) throws Exception {
    flink.state = "FAILED";
    flink.stubRequest(CHECKPOINTS, _ -> statistics);
    assertThatThrownBy(this::runVerifier).hasMessageContaining("committed output is unknown");

    flink.runningTaskCount = 0;
    assertThat(runVerifier())
        .isEqualTo(new UpgradeVerifier.FailedBeforeCheckpoint("the job terminated"));

    flink.stubRequest(
        "GET /jobs/" + StubFlinkRestServer.JOB + "/exceptions",
        _ -> "{'exceptionHistory': {'entries': [{'exceptionName': 'java.io.IOException'}]}}");
    assertThatThrownBy(this::runVerifier).hasMessageContaining("committed output is unknown");
  }

  @Test
  void assumesJobMayHaveStartedDuringOutage() {
    var requestCount = new AtomicInteger();
    flink.state = "FAILED";
    flink.runningTaskCount = 0;
    flink.listed = false;
    flink.stubRequest(CHECKPOINTS, _ -> EMPTY_STATISTICS);
    flink.stubRequest(
        STATUS,
        _ -> {
          flink.listed = requestCount.incrementAndGet() > 1;
          return "{'errors': ['RecipientUnreachableException']}";
        });

    assertThatThrownBy(this::runVerifier).hasMessageContaining("committed output is unknown");
  }

  @Test
  void failsWhenAcceptedJobIsMissing() {
    flink.listed = false;
    flink.stubRequest(STATUS, _ -> StubFlinkRestServer.JOB_NOT_FOUND);

    assertThatThrownBy(this::runVerifier).hasMessageContaining("terminal state is unknown");
  }

  @Test
  void distinguishesRejectedFromTimedOutSubmission() throws Exception {
    flink.listed = false;
    flink.stubRequest(STATUS, _ -> StubFlinkRestServer.JOB_NOT_FOUND);
    assertThat(runVerifier(new JobException("rejected")))
        .isEqualTo(new UpgradeVerifier.FailedBeforeCheckpoint("rejected"));

    for (Exception cause :
        List.of(
            new FutureUtils.RetryException("Number of retries has been exhausted."),
            new IOException("org.apache.pekko.pattern.AskTimeoutException: Ask timed out"))) {
      assertThatThrownBy(() -> runVerifier(new JobException("not accepted", cause)))
          .hasMessageContaining("may still start it");
    }
  }

  private UpgradeVerifier.Result runVerifier() throws IOException, InterruptedException {
    return runVerifier(null);
  }

  private UpgradeVerifier.Result runVerifier(@Nullable JobException submissionFailure)
      throws IOException, InterruptedException {
    return UpgradeVerifier.run(
        new StubPreparedJob(flink.createJobController(), submissionFailure),
        SavepointRestoreSettings.none(),
        Duration.ofSeconds(3),
        _ -> {});
  }

  private record StubPreparedJob(JobController job, @Nullable JobException submissionFailure)
      implements PreparedJob {
    @Override
    public JobController start(SavepointRestoreSettings restore) throws JobException {
      if (submissionFailure != null) {
        throw submissionFailure;
      }
      return job;
    }

    @Override
    public Optional<JobController> findSubmittedJob() {
      return Optional.of(job);
    }

    @Override
    public String jobId() {
      return job.id();
    }

    @Override
    public Configuration configuration() {
      return new Configuration();
    }

    @Override
    public Optional<String> findRestorePath() {
      return Optional.empty();
    }

    @Override
    public JobDescription describeJob() throws JobException {
      throw new JobException("the stub job has no description");
    }

    @Override
    public void close() {}
  }
}
