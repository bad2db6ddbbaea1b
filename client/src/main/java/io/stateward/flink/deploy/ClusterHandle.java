package io.stateward.flink.deploy;

import java.nio.file.Path;
import java.util.Optional;

/// A Flink cluster that was located or started for one job.
interface ClusterHandle extends AutoCloseable {
  FlinkClusterClient cluster();

  /// The local log file that receives the job's output, if there is one.
  default Optional<Path> findLogFile() {
    return Optional.empty();
  }

  /// The ZooKeeper namespace that resolves the leading JobManager after a failover.
  default Optional<String> namespace() {
    return Optional.empty();
  }

  /// Terminates a detached cluster after its program has failed.
  default void terminateCluster() {}

  /// Releases this process's resources for the cluster.
  @Override
  default void close() {}
}
