package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobPlan;
import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.RestOptions;

/// A session cluster whose leading JobManager can change. The leader's address is resolved for each
/// operation.
final class HighAvailabilityTarget extends DeploymentTarget {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /// Returns the last published address of the leading JobManager, or empty if there is no leader.
  @FunctionalInterface
  interface LeaderLookup {
    Optional<String> findAddress() throws IOException, InterruptedException;
  }

  private final String name;
  private final LeaderLookup lookup;
  private final Configuration configuration;

  HighAvailabilityTarget(String name, LeaderLookup lookup, Configuration configuration) {
    this.name = name;
    this.lookup = lookup;
    this.configuration = configuration;
  }

  static HighAvailabilityTarget of(ZooKeeperHaReader haReader) {
    return new HighAvailabilityTarget(
        "the cluster in " + haReader, haReader::findLeaderAddress, haReader.configuration());
  }

  /// Returns a target for a leader that responds. During a failover, waits for the failed leader's
  /// ZooKeeper session to expire, and then for the election.
  RemoteTarget resolveLeader() throws IOException, InterruptedException {
    Duration electionTimeout = configuration.get(RestOptions.AWAIT_LEADER_TIMEOUT);
    Duration sessionTimeout =
        ZooKeeperHaReader.fromConfiguration(configuration).isPresent()
            ? configuration.get(HighAvailabilityOptions.ZOOKEEPER_SESSION_TIMEOUT)
            : Duration.ZERO;
    Deadline responseDeadline = Deadline.after(sessionTimeout.plus(electionTimeout));
    Deadline electionDeadline = Deadline.after(electionTimeout);
    while (true) {
      Optional<String> address = lookup.findAddress();
      if (address.isPresent()) {
        try {
          RemoteTarget leader = RemoteTarget.fromAddress(address.get(), configuration);
          leader.listJobs();
          return leader;
        } catch (ClusterUnreachableException e) {
          if (responseDeadline.isExpired()) {
            throw e;
          }
          electionDeadline = Deadline.after(electionTimeout);
        }
      } else if (electionDeadline.isExpired()) {
        throw new JobException(
            name + " has no leading JobManager\nrest.await-leader-timeout sets the timeout.");
      }
      Thread.sleep(POLL_INTERVAL);
    }
  }

  @Override
  List<FlinkClusterClient> listClusters() throws IOException, InterruptedException {
    return resolveLeader().listClusters();
  }

  @Override
  Optional<FlinkClusterClient> findSessionCluster() throws IOException, InterruptedException {
    return resolveLeader().findSessionCluster();
  }

  @Override
  void checkReady() throws IOException, InterruptedException {
    resolveLeader().checkReady();
  }

  @Override
  ClusterHandle acquireCluster(JobPlan plan, boolean detached)
      throws IOException, InterruptedException {
    FlinkClusterClient cluster = listClusters().getFirst();
    // On YARN, only the cluster's configuration contains its namespace.
    Optional<ZooKeeperHaReader> haReader = ZooKeeperHaReader.fromConfiguration(configuration);
    Configuration clusterSettings = cluster.fetchConfiguration();
    if (haReader.isEmpty() || ZooKeeperHaReader.fromConfiguration(clusterSettings).isEmpty()) {
      return () -> cluster;
    }
    var clientSettings = new Configuration(configuration);
    String namespace = clusterSettings.get(HighAvailabilityOptions.HA_CLUSTER_ID);
    clientSettings.set(HighAvailabilityOptions.HA_CLUSTER_ID, namespace);
    new ZooKeeperHaReader(clientSettings).checkNoOverridingCheckpoint(plan);
    return new HighAvailabilityClusterHandle(cluster, Optional.of(namespace));
  }

  private record HighAvailabilityClusterHandle(
      FlinkClusterClient cluster, Optional<String> namespace) implements ClusterHandle {}

  @Override
  String getJobNotFoundHint() {
    return Remedy.Hint.LIST_ALL_JOBS.format() + ", with the same options, shows its jobs.";
  }

  @Override
  public String toString() {
    return name;
  }
}
