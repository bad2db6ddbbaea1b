package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobPlan;
import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Flink on YARN: the application in `yarn.application.id`, or else the user's only session, or
/// else a new application for each job.
public final class YarnTarget extends DeploymentTarget {
  /// The configuration key of the application id.
  public static final String APPLICATION_ID = "yarn.application.id";

  /// The `execution.target` of a new application for each job.
  public static final String PER_JOB = "yarn-application";

  /// The `execution.target` of a session.
  public static final String SESSION = "yarn-session";

  private static final Logger LOG = LoggerFactory.getLogger(YarnTarget.class);
  private static final Duration TERMINATION_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration TERMINATION_POLL_INTERVAL = Duration.ofMillis(250);
  private static final Duration SESSION_POLL_INTERVAL = Duration.ofSeconds(3);

  private final YarnApplicationClient yarn;
  private final Configuration configuration;
  private final Consumer<YarnApplicationClient.Application> onStarted;
  private @Nullable Lease upgradeLease;

  /// @param onStarted called with each application that this target starts
  public YarnTarget(
      YarnApplicationClient yarn,
      Configuration configuration,
      Consumer<YarnApplicationClient.Application> onStarted) {
    this.yarn = yarn;
    this.configuration = configuration;
    this.onStarted = onStarted;
  }

  /// Whether a configuration's `execution.target` is on YARN.
  public static boolean isConfiguredIn(Configuration configuration) {
    return List.of(PER_JOB, SESSION).contains(configuration.get(DeploymentOptions.TARGET, ""));
  }

  /// Sets `configuration` to target the session `applicationId`, or the user's only session if that
  /// is null.
  public static void selectSession(Configuration configuration, @Nullable String applicationId) {
    configuration.set(DeploymentOptions.TARGET, SESSION);
    configuration.removeKey(APPLICATION_ID);
    if (applicationId != null) {
      configuration.setString(APPLICATION_ID, applicationId);
    }
  }

  /// Starts a session, which resumes any jobs that its ZooKeeper namespace holds.
  public YarnApplicationClient.Application startSession() throws IOException, InterruptedException {
    return startApplication("Flink session cluster", YarnApplicationClient.ApplicationType.SESSION);
  }

  /// Returns the application that receives jobs, or empty if each job gets a new application.
  public Optional<YarnApplicationClient.Application> findSelectedApplication() throws IOException {
    String id = configuration.getString(APPLICATION_ID, "");
    if (!id.isEmpty()) {
      return Optional.of(yarn.getApplication(id));
    }
    if (!SESSION.equals(configuration.get(DeploymentOptions.TARGET))) {
      return Optional.empty();
    }
    List<YarnApplicationClient.Application> sessions =
        yarn.listApplications().stream()
            .filter(it -> it.type() == YarnApplicationClient.ApplicationType.SESSION)
            .toList();
    if (sessions.isEmpty()) {
      throw new JobException(
          "you have no Flink session on YARN\n"
              + "Start one with %s, or select another user's with %s."
                  .formatted(
                      Remedy.Hint.START_YARN_SESSION.format(),
                      Remedy.Hint.YARN_APPLICATION_ID.format()));
    }
    if (sessions.size() > 1) {
      throw new JobException(
          "you have several Flink sessions on YARN\nSelect one with "
              + Remedy.Hint.YARN_APPLICATION_ID.format()
              + ": "
              + sessions.stream()
                  .map(it -> it.id() + " (" + it.name() + ")")
                  .collect(Collectors.joining(", ")));
    }
    return Optional.of(sessions.getFirst());
  }

  /// Shuts down the application `id` unconditionally, and returns the active jobs that it listed.
  /// The list is informational: it omits a job whose JobMaster did not respond.
  public List<JobSummary> stopApplication(String id) throws IOException, InterruptedException {
    FlinkClusterClient cluster = createTarget(id).listClusters().getFirst();
    List<JobSummary> activeJobs = listActiveJobs(cluster);
    try {
      cluster.rest().delete("/cluster");
    } catch (ClusterUnreachableException e) {
      LOG.debug("No response to the shutdown request; the JobManager of {} may have exited", id, e);
    }
    awaitTermination(id);
    return activeJobs;
  }

  /// Waits until the application `id` ends, and returns true, or until `stopRequested` is released.
  public boolean awaitTermination(String id, CountDownLatch stopRequested)
      throws IOException, InterruptedException {
    while (!stopRequested.await(SESSION_POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
      if (yarn.hasEnded(id)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public Optional<String> findDefaultBackend() throws InterruptedException {
    try {
      Optional<YarnApplicationClient.Application> selected = findSelectedApplication();
      return selected.isPresent()
          ? createTarget(selected.get().id()).findDefaultBackend()
          : Optional.of(configuration.get(StateBackendOptions.STATE_BACKEND));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  @Override
  List<FlinkClusterClient> listClusters() throws IOException, InterruptedException {
    Optional<YarnApplicationClient.Application> selected = findSelectedApplication();
    if (selected.isPresent()) {
      return createTarget(selected.get().id()).listClusters();
    }
    List<FlinkClusterClient> clusters = new ArrayList<>();
    for (YarnApplicationClient.Application application : yarn.listApplications()) {
      try {
        clusters.addAll(createTarget(application.id()).listClusters());
      } catch (JobException e) {
        if (!yarn.hasEnded(application.id())) {
          throw e;
        }
      }
    }
    return clusters;
  }

  @Override
  Optional<FlinkClusterClient> findSessionCluster() throws IOException, InterruptedException {
    Optional<YarnApplicationClient.Application> selected = findSelectedApplication();
    return selected.isEmpty()
        ? Optional.empty()
        : createTarget(selected.get().id()).findSessionCluster();
  }

  /// Also acquires a [Lease] on an existing per-job application, which would otherwise shut down
  /// when an upgrade stops its job.
  @Override
  void checkReady() throws IOException, InterruptedException {
    YarnApplicationClient.Application selected = findSelectedApplication().orElse(null);
    if (selected == null) {
      checkNamespaceAvailable(YarnApplicationClient.ApplicationType.JOB);
      // This fails if YARN cannot be reached.
      yarn.listApplications();
      return;
    }
    RemoteTarget leader = createTarget(selected.id()).resolveLeader();
    leader.checkReady();
    if (selected.type() == YarnApplicationClient.ApplicationType.JOB && upgradeLease == null) {
      upgradeLease = Lease.acquire(leader.listClusters().getFirst());
    }
  }

  @Override
  ClusterHandle acquireCluster(JobPlan plan, boolean detached)
      throws IOException, InterruptedException {
    YarnApplicationClient.Application application = findSelectedApplication().orElse(null);
    if (application == null) {
      application = startApplication(plan.name(), YarnApplicationClient.ApplicationType.JOB);
    }
    ClusterHandle handle = createTarget(application.id()).acquireCluster(plan, detached);
    if (application.type() == YarnApplicationClient.ApplicationType.SESSION) {
      return handle;
    }
    var perJobHandle =
        new PerJobClusterHandle(application.id(), handle, Lease.acquire(handle.cluster()));
    if (upgradeLease != null) {
      upgradeLease.close();
      upgradeLease = null;
    }
    return perJobHandle;
  }

  @Override
  String getJobNotFoundHint() {
    return Remedy.Hint.LIST_YARN_JOBS.format() + " shows the jobs of all your applications.";
  }

  @Override
  public String toString() {
    return configuration.getString(APPLICATION_ID, "YARN");
  }

  private YarnApplicationClient.Application startApplication(
      String name, YarnApplicationClient.ApplicationType type)
      throws IOException, InterruptedException {
    checkNamespaceAvailable(type);
    YarnApplicationClient.Application application = yarn.startApplication(name, type);
    onStarted.accept(application);
    return application;
  }

  /// Without a configured namespace, an application uses its own id, which cannot conflict.
  private void checkNamespaceAvailable(YarnApplicationClient.ApplicationType type)
      throws JobException, InterruptedException {
    Optional<ZooKeeperHaReader> haReader = ZooKeeperHaReader.fromConfiguration(configuration);
    if (haReader.isPresent() && configuration.contains(HighAvailabilityOptions.HA_CLUSTER_ID)) {
      haReader.get().checkNamespaceAvailable(type == YarnApplicationClient.ApplicationType.SESSION);
    }
  }

  private HighAvailabilityTarget createTarget(String id) {
    return new HighAvailabilityTarget(id, () -> yarn.getApplication(id).address(), configuration);
  }

  private static List<JobSummary> listActiveJobs(FlinkClusterClient cluster)
      throws JobException, InterruptedException {
    return cluster.listJobs().stream().filter(job -> !job.isTerminated()).toList();
  }

  private void awaitTermination(String id) throws IOException, InterruptedException {
    Deadline deadline = Deadline.after(TERMINATION_TIMEOUT);
    while (!yarn.hasEnded(id)) {
      if (deadline.isExpired()) {
        throw new JobException(
            "%s did not terminate within %d s\nRun 'yarn application -kill %1$s'."
                .formatted(id, TERMINATION_TIMEOUT.toSeconds()));
      }
      Thread.sleep(TERMINATION_POLL_INTERVAL);
    }
  }

  /// A handle to a per-job application, which holds a [Lease] until it is closed.
  private final class PerJobClusterHandle implements ClusterHandle {
    private final String id;
    private final ClusterHandle handle;
    private final Lease lease;

    PerJobClusterHandle(String id, ClusterHandle handle, Lease lease) {
      this.id = id;
      this.handle = handle;
      this.lease = lease;
    }

    @Override
    public FlinkClusterClient cluster() {
      return handle.cluster();
    }

    @Override
    public Optional<String> namespace() {
      return handle.namespace();
    }

    /// Releases the lease and, if no active job is listed, waits for the application to terminate
    /// so that its containers are free for the next command. An incomplete list only causes a wait:
    /// the dispatcher decides on the shutdown, from its own job registry.
    @Override
    public void close() {
      try {
        boolean idle;
        try (lease) {
          idle = listActiveJobs(cluster()).isEmpty();
        }
        if (idle) {
          awaitTermination(id);
        }
      } catch (IOException e) {
        LOG.debug("Cannot confirm the termination of {}", id, e);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
