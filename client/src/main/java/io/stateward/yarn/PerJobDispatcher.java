package io.stateward.yarn;

import io.stateward.flink.deploy.Lease;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.application.AbstractApplication;
import org.apache.flink.runtime.dispatcher.DispatcherBootstrapFactory;
import org.apache.flink.runtime.dispatcher.DispatcherId;
import org.apache.flink.runtime.dispatcher.DispatcherServices;
import org.apache.flink.runtime.dispatcher.JobMasterServiceLeadershipRunnerFactory;
import org.apache.flink.runtime.dispatcher.PartialDispatcherServicesWithPersistenceComponents;
import org.apache.flink.runtime.dispatcher.StandaloneDispatcher;
import org.apache.flink.runtime.dispatcher.cleanup.CheckpointResourcesCleanupRunnerFactory;
import org.apache.flink.runtime.highavailability.ApplicationResult;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.streaming.api.graph.ExecutionPlan;

/// A session dispatcher that shuts the cluster down according to an [IdleShutdownPolicy]. Flink's
/// RPC requires the class to be public.
public final class PerJobDispatcher extends StandaloneDispatcher {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);
  private static final Duration RPC_TIMEOUT = Duration.ofSeconds(30);

  private final IdleShutdownPolicy shutdownPolicy = new IdleShutdownPolicy(System::nanoTime);

  PerJobDispatcher(
      RpcService rpc,
      DispatcherId id,
      Collection<ExecutionPlan> jobs,
      Collection<JobResult> jobResults,
      Collection<AbstractApplication> applications,
      Collection<ApplicationResult> applicationResults,
      DispatcherBootstrapFactory bootstrap,
      PartialDispatcherServicesWithPersistenceComponents services)
      throws Exception {
    super(
        rpc,
        id,
        jobs,
        jobResults,
        applications,
        applicationResults,
        bootstrap,
        DispatcherServices.from(
            services,
            JobMasterServiceLeadershipRunnerFactory.INSTANCE,
            CheckpointResourcesCleanupRunnerFactory.INSTANCE));
  }

  @Override
  public void onStart() throws Exception {
    super.onStart();
    scheduleRunAsync(this::shutDownIfIdle, POLL_INTERVAL);
  }

  @Override
  public CompletableFuture<Void> reportJobClientHeartbeat(JobID id, long millis, Duration timeout) {
    if (!Lease.isLease(id)) {
      return super.reportJobClientHeartbeat(id, millis, timeout);
    }
    shutdownPolicy.updateLease(id, Duration.ofMillis(millis));
    return CompletableFuture.completedFuture(null);
  }

  /// Uses `listJobs`, because `requestMultipleJobDetails` omits a job whose JobMaster does not
  /// respond.
  private void shutDownIfIdle() {
    boolean hasActiveJob = !listJobs(RPC_TIMEOUT).join().isEmpty();
    if (!shutdownPolicy.shouldShutDown(hasActiveJob)) {
      scheduleRunAsync(this::shutDownIfIdle, POLL_INTERVAL);
      return;
    }
    // With no running job, this future is already complete.
    var terminatedJobs = requestMultipleJobDetails(RPC_TIMEOUT).join().getJobs();
    var _ = shutDownCluster(IdleShutdownPolicy.getFinalStatus(terminatedJobs));
  }
}
