package io.stateward.flink.deploy;

import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobFailedException;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.RootCauseFormatter;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.flink.client.ClientUtils;
import org.apache.flink.client.deployment.ClusterClientJobClientAdapter;
import org.apache.flink.client.deployment.StandaloneClusterId;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.runtime.client.JobInitializationException;
import org.apache.flink.util.ExceptionUtils;

/// Submits one job through Flink's `RestClusterClient`, which the program's `main` then uses
/// through the returned `JobClient`.
final class JobSubmitter implements AutoCloseable {
  private final JobPlan plan;
  private final SharedClient client;
  private final JobClient jobClient;
  private volatile boolean isCancelledByProgram;

  JobSubmitter(JobPlan plan, ClusterHandle handle) throws JobException {
    FlinkClusterClient cluster = handle.cluster();
    this.plan = plan;
    var settings = new Configuration(plan.configuration());
    if (cluster.isEmbedded()) {
      ClusterOnlySettings.removeFrom(settings);
      settings.set(RestOptions.RETRY_MAX_ATTEMPTS, 3);
      settings.set(RestOptions.RETRY_DELAY, Duration.ofMillis(500));
    }
    cluster.rest().configureClient(settings);
    handle
        .namespace()
        .ifPresentOrElse(
            namespace -> settings.set(HighAvailabilityOptions.HA_CLUSTER_ID, namespace),
            () -> settings.set(HighAvailabilityOptions.HA_MODE, "NONE"));
    try {
      client = new SharedClient(settings);
    } catch (Exception e) {
      throw JobException.withRootCause("cannot create a client for " + cluster.address(), e);
    }
    jobClient =
        new ClusterClientJobClientAdapter<>(() -> client, plan.id(), plan.classLoader()) {
          @Override
          public CompletableFuture<Void> cancel() {
            isCancelledByProgram = true;
            return super.cancel();
          }
        };
  }

  /// Submits the job, and waits until its JobManager has read its snapshot and accepted it.
  JobClient submitJob() throws JobException, InterruptedException {
    try {
      client.submitJob(plan.prepareSubmission()).get();
      ClientUtils.waitUntilJobInitializationFinished(
          () -> client.getJobStatus(plan.id()).get(),
          () -> client.requestJobResult(plan.id()).get(),
          plan.classLoader());
      return jobClient;
    } catch (ExecutionException | JobInitializationException | RuntimeException e) {
      String reason = RootCauseFormatter.formatRootCause(e);
      throw new JobException(
          "Flink did not accept the job: "
              + reason
              + BackendInstallationCheck.formatMissingJarHint(
                  reason, FlinkHome.getBundledRelease()),
          e);
    }
  }

  /// Waits until the job has finished, and throws if it ends any other way. A program may cancel
  /// its own job, as closing a query's result does; that is not a failure.
  void awaitSuccess() throws JobException, InterruptedException {
    try {
      jobClient.getJobExecutionResult().get();
    } catch (ExecutionException e) {
      if (!isCancelledByProgram || !isCancellation(e)) {
        throw toJobException(e);
      }
    }
  }

  JobException toJobException(Throwable failure) {
    return isCancellation(failure)
        ? new JobException("job " + plan.id() + " was cancelled", failure)
        : new JobFailedException(
            "job " + plan.id() + " failed: " + RootCauseFormatter.formatRootCause(failure),
            failure);
  }

  private static boolean isCancellation(Throwable failure) {
    return ExceptionUtils.findThrowable(failure, JobCancellationException.class).isPresent();
  }

  @Override
  public void close() {
    client.release();
  }

  /// Flink's job client closes its cluster client after every call, and creating one is slow, so
  /// this client ignores `close`.
  private static final class SharedClient extends RestClusterClient<StandaloneClusterId> {
    SharedClient(Configuration settings) throws Exception {
      super(settings, StandaloneClusterId.getInstance());
    }

    @Override
    public void close() {}

    void release() {
      super.close();
    }
  }
}
