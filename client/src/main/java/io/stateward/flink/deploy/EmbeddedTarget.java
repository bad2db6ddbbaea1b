package io.stateward.flink.deploy;

import io.stateward.flink.job.JobPlan;
import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;

/// The current user's embedded clusters on this host, one per job.
final class EmbeddedTarget extends DeploymentTarget {
  private final Map<String, String> environment;
  private final EmbeddedClusterRegistry registry;
  private final Consumer<URI> webUrlListener;

  EmbeddedTarget(Map<String, String> environment, Consumer<URI> webUrlListener) {
    this.webUrlListener = webUrlListener;
    this.environment = environment;
    this.registry = EmbeddedClusterRegistry.of(environment);
  }

  @Override
  public Optional<String> findDefaultBackend() {
    return Optional.of(EmbeddedClusterConfiguration.BACKEND_CLASS_NAME);
  }

  @Override
  List<FlinkClusterClient> listClusters() throws IOException {
    return registry.listClusters();
  }

  @Override
  void checkReady() throws IOException {
    registry.ensureDirectory();
  }

  @Override
  void adaptPlan(JobPlan plan) {
    // The job's own copy of the configuration overrides the cluster's.
    ClusterOnlySettings.removeFrom(plan.streamGraph().getJobConfiguration());
    InProcessCollectSink.replaceSinksIn(plan.streamGraph());
  }

  @Override
  ClusterHandle acquireCluster(JobPlan plan, boolean detached)
      throws IOException, InterruptedException {
    Configuration configuration = EmbeddedClusterConfiguration.forJob(plan);
    // With a fixed job id, a cluster can start before the previous one has shut down.
    String name = plan.jobId() + "-" + UUID.randomUUID();
    ClusterHandle handle =
        detached
            ? DetachedCluster.start(
                name, configuration, registry, registry.createLogFile(plan.jobId()), environment)
            : EmbeddedCluster.start(name, configuration, registry);
    try {
      if (configuration.get(WEB_INTERFACE)) {
        webUrlListener.accept(registry.readWebUrl(name));
      }
      return handle;
    } catch (IOException | RuntimeException e) {
      handle.terminateCluster();
      handle.close();
      throw e;
    }
  }

  @Override
  String getJobNotFoundHint() {
    return "%s shows its jobs, and %s selects a cluster."
        .formatted(Remedy.Hint.LIST_JOBS.format(), Remedy.Hint.CLUSTER_ADDRESS.format());
  }

  @Override
  public String toString() {
    return "the embedded Flink";
  }
}
