package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobFailedException;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.flink.client.ClientUtils;
import org.apache.flink.client.cli.ClientOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Runs one program on a [DeploymentTarget].
public final class JobLauncher {
  private static final Logger LOG = LoggerFactory.getLogger(JobLauncher.class);
  private static final Duration FAILURE_POLL_INTERVAL = Duration.ofSeconds(1);

  /// Called with each [JobPlan] before submission.
  @FunctionalInterface
  public interface PreSubmitHook {
    /// Inspects or modifies `plan` before a cluster is started or contacted for it. Throws to
    /// reject the job.
    void beforeSubmit(JobPlan plan) throws IOException, InterruptedException;
  }

  /// Receives the events of a run.
  public interface Listener {
    /// The cluster has accepted a job.
    ///
    /// @param logFile the local file that receives the job's output, if there is one
    void onSubmitted(JobController job, Optional<Path> logFile);

    /// Receives one line of a query's result.
    void onResultLine(String line);

    /// Receives a warning that does not stop the run. May be called from any thread.
    void onWarning(String message);
  }

  private record SubmittedJob(
      ClusterHandle handle, JobSubmitter submitter, JobController job, boolean batch) {}

  private final DeploymentTarget target;
  private final boolean detached;
  private final PreSubmitHook preSubmitHook;
  private final Listener listener;
  private final List<SubmittedJob> submittedJobs = new CopyOnWriteArrayList<>();
  private final List<ClusterHandle> clusterHandles = new CopyOnWriteArrayList<>();
  private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();

  private JobLauncher(
      DeploymentTarget target, boolean detached, PreSubmitHook preSubmitHook, Listener listener) {
    this.target = target;
    this.detached = detached;
    this.preSubmitHook = preSubmitHook;
    this.listener = listener;
  }

  /// Runs `program`, and returns the jobs that it submitted.
  ///
  /// Unless `detached`, returns after the jobs have finished. As with Flink's client, a jar that
  /// submits to a remote cluster controls whether to wait. If the program fails, its embedded
  /// clusters are terminated.
  public static List<JobController> run(
      Program program,
      DeploymentTarget target,
      boolean detached,
      PreSubmitHook preSubmitHook,
      Listener listener)
      throws IOException, InterruptedException {
    target.checkReady();
    var launcher = new JobLauncher(target, detached, preSubmitHook, listener);
    boolean succeeded = false;
    try {
      launcher.runProgram(program);
      succeeded = true;
      return launcher.submittedJobs.stream().map(SubmittedJob::job).toList();
    } finally {
      IOUtils.closeAllQuietly(launcher.resources.reversed());
      if (!succeeded) {
        launcher.clusterHandles.forEach(ClusterHandle::terminateCluster);
      }
      launcher.clusterHandles.forEach(ClusterHandle::close);
    }
  }

  /// Starts a job that the cluster plans and, unless `detached`, waits until it finishes
  /// successfully.
  public static void run(
      PreparedJob preparedJob,
      SavepointRestoreSettings restore,
      boolean detached,
      Listener listener)
      throws IOException, InterruptedException {
    JobController job = preparedJob.start(restore);
    listener.onSubmitted(job, Optional.empty());
    if (detached) {
      return;
    }
    boolean cancelOnExit = preparedJob.configuration().get(DeploymentOptions.SHUTDOWN_IF_ATTACHED);
    Thread hook = cancelOnExit ? ShutdownHookUtil.addShutdownHook(job::cancel, "job", LOG) : null;
    Thread reporter = Thread.ofVirtual().start(() -> reportRestarts(job, listener));
    try {
      job.awaitTermination();
    } finally {
      reporter.interrupt();
      ShutdownHookUtil.removeShutdownHook(hook, "job", LOG);
    }
    switch (job.fetchSummary().map(JobSummary::state).orElse("")) {
      case "FINISHED" -> {}
      case "CANCELED" -> throw new JobException("job " + job.id() + " was cancelled");
      default ->
          throw new JobFailedException(
              "job "
                  + job.id()
                  + " failed"
                  + job.fetchLastFailure().map(it -> ": " + it.reason()).orElse(""));
    }
  }

  private void runProgram(Program program) throws IOException, InterruptedException {
    try {
      program.run(this::submitJob, listener::onResultLine);
    } catch (JobException e) {
      boolean jobEnded =
          ExceptionUtils.findThrowable(e, JobExecutionException.class).isPresent()
              || ExceptionUtils.findThrowable(e, JobCancellationException.class).isPresent();
      throw jobEnded && submittedJobs.size() == 1
          ? submittedJobs.getFirst().submitter().toJobException(e)
          : e;
    }
    for (SubmittedJob submittedJob : submittedJobs) {
      boolean embedded = submittedJob.handle().cluster().isEmbedded();
      if (!detached && (embedded || program.source().isSql())) {
        submittedJob.submitter().awaitSuccess();
      } else if (embedded && !submittedJob.batch()) {
        confirmStart(submittedJob);
      }
    }
  }

  private JobClient submitJob(JobPlan plan) throws IOException, InterruptedException {
    target.adaptPlan(plan);
    preSubmitHook.beforeSubmit(plan);
    ClusterHandle handle = target.acquireCluster(plan, detached);
    clusterHandles.add(handle);
    var submitter = new JobSubmitter(plan, handle);
    resources.add(submitter);
    JobClient client = submitter.submitJob();
    var job = new JobController(handle.cluster(), plan.id().toHexString());
    submittedJobs.add(new SubmittedJob(handle, submitter, job, plan.isBatch()));
    listener.onSubmitted(job, handle.findLogFile());
    if (!detached) {
      resources.add(Thread.ofVirtual().start(() -> reportRestarts(job, listener))::interrupt);
      if (plan.configuration().get(DeploymentOptions.SHUTDOWN_IF_ATTACHED)) {
        cancelJobOnExit(client, plan.configuration());
      }
    }
    return client;
  }

  /// Waits for the job to start, and throws its failure otherwise. A detached cluster exits when
  /// its job fails, so the cause cannot be fetched later.
  private void confirmStart(SubmittedJob submittedJob) throws JobException, InterruptedException {
    Optional<JobSummary> summary = submittedJob.job().awaitStart();
    if (summary.isEmpty() || summary.get().isTerminated()) {
      submittedJob.submitter().awaitSuccess();
    } else if (!summary.get().isFullyRunning()) {
      throw new JobException(
          "job %s did not start: %s"
              .formatted(
                  submittedJob.job().id(),
                  submittedJob
                      .job()
                      .fetchLastFailure()
                      .map(JobController.Failure::reason)
                      .orElse("it is " + summary.get().state())));
    }
  }

  /// Warns of each restart. With checkpointing enabled, a job restarts indefinitely by default, and
  /// would otherwise appear healthy.
  private static void reportRestarts(JobController job, Listener listener) {
    long reportedTimestamp = 0;
    try {
      while (true) {
        Thread.sleep(FAILURE_POLL_INTERVAL);
        try {
          Optional<JobController.Failure> failure = job.fetchLastFailure();
          if (failure.isPresent()
              && failure.get().timestampMillis() != reportedTimestamp
              && job.fetchSummary()
                  .filter(summary -> !summary.state().startsWith("FAIL"))
                  .isPresent()) {
            reportedTimestamp = failure.get().timestampMillis();
            listener.onWarning("job " + job.id() + " restarts after: " + failure.get().reason());
          }
        } catch (JobException e) {
          LOG.debug("Cannot fetch the status of job {}", job.id(), e);
        }
      }
    } catch (InterruptedException _) {
      // The run has completed.
    }
  }

  /// Implements `execution.shutdown-on-attached-exit`: the job is cancelled when this process exits
  /// or stops sending heartbeats.
  private void cancelJobOnExit(JobClient client, Configuration settings) {
    ScheduledExecutorService heartbeats =
        ClientUtils.reportHeartbeatPeriodically(
            client,
            settings.get(ClientOptions.CLIENT_HEARTBEAT_INTERVAL).toMillis(),
            settings.get(ClientOptions.CLIENT_HEARTBEAT_TIMEOUT).toMillis());
    Thread hook =
        ShutdownHookUtil.addShutdownHook(
            () -> client.cancel().get(5, TimeUnit.SECONDS), "job", LOG);
    resources.add(() -> {
      heartbeats.shutdown();
      ShutdownHookUtil.removeShutdownHook(hook, "job", LOG);
    });
  }
}
