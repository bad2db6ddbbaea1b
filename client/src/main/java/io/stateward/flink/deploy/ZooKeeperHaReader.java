package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobPlan;
import io.stateward.remedy.Remedy;
import java.io.ByteArrayInputStream;
import java.io.ObjectInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.runtime.util.ZooKeeperUtils;
import org.apache.flink.shaded.curator5.org.apache.curator.framework.CuratorFramework;
import org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.KeeperException;

/// Read-only access to a Flink cluster's high-availability data in ZooKeeper.
record ZooKeeperHaReader(Configuration configuration) {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

  private interface ZooKeeperQuery<T> {
    T execute(CuratorFramework zooKeeper) throws Exception;
  }

  /// Returns a reader if `high-availability.type` is `zookeeper` in `configuration`.
  static Optional<ZooKeeperHaReader> fromConfiguration(Configuration configuration) {
    String mode = configuration.get(HighAvailabilityOptions.HA_MODE);
    return mode.strip().toLowerCase(Locale.ROOT).equals("zookeeper")
        ? Optional.of(new ZooKeeperHaReader(configuration))
        : Optional.empty();
  }

  String getNamespace() {
    return configuration.get(HighAvailabilityOptions.HA_CLUSTER_ID);
  }

  /// Returns the leading JobManager's REST address, or empty during an election. A failed leader's
  /// address remains until its ZooKeeper session expires.
  Optional<String> findLeaderAddress() throws JobException, InterruptedException {
    return executeQuery(zooKeeper -> {
      if (zooKeeper.checkExists().forPath(resolvePath()) == null) {
        List<String> namespaces = listChildren(zooKeeper, getRootPath());
        throw new JobException(
            "no Flink has the ZooKeeper namespace '%s' under %s\n%s"
                .formatted(
                    getNamespace(),
                    getRootPath(),
                    namespaces.isEmpty()
                        ? "Is the cluster running? "
                            + new Remedy.SelectTarget("local").format()
                            + " selects the embedded Flink."
                        : "Select one with "
                            + Remedy.Hint.HA_NAMESPACE.format()
                            + ": "
                            + String.join(", ", namespaces)));
      }
      return findLeaderAddress(zooKeeper);
    });
  }

  /// Throws if `plan` restores a snapshot and ZooKeeper holds a checkpoint of its job id, because
  /// Flink would restore that checkpoint instead.
  void checkNoOverridingCheckpoint(JobPlan plan) throws JobException, InterruptedException {
    String jobId = plan.id().toHexString();
    if (plan.restoreSettings().restoreSavepoint()
        && executeQuery(zooKeeper -> hasCheckpoint(zooKeeper, jobId))) {
      throw new JobException(
          "%s holds a checkpoint of job %s, which Flink would restore in place of the snapshot\n"
                  .formatted(this, jobId)
              + "Cancel that job, or give this one another id.");
    }
  }

  /// Throws if the namespace has a leader or, unless `mayRecover`, a checkpoint. A new cluster
  /// would become that leader's standby, or recover the checkpoint.
  void checkNamespaceAvailable(boolean mayRecover) throws JobException, InterruptedException {
    Deadline shutdownDeadline = Deadline.after(configuration.get(RestOptions.AWAIT_LEADER_TIMEOUT));
    executeQuery(zooKeeper -> {
      // The cluster of a job that was just stopped takes a few seconds to shut down.
      Optional<String> leader = findLeaderAddress(zooKeeper);
      while (leader.isPresent() && !shutdownDeadline.isExpired()) {
        Thread.sleep(POLL_INTERVAL);
        leader = findLeaderAddress(zooKeeper);
      }
      if (leader.isPresent()) {
        throw new JobException(
            "%s is in use by the cluster at %s\nUse another namespace, or stop that cluster."
                .formatted(this, leader.get()));
      }
      for (String jobId : listChildren(zooKeeper, resolvePath(ZooKeeperUtils.getJobsPath()))) {
        if (!mayRecover && hasCheckpoint(zooKeeper, jobId)) {
          throw new JobException(
              ("%s holds a checkpoint of job %s, which Flink would resume regardless of %s\n"
                      + "Use another namespace, or resume the job with %s.")
                  .formatted(
                      this,
                      jobId,
                      Remedy.Hint.RESTORE_SNAPSHOT.format(),
                      new Remedy.ResumeYarnSession(getNamespace()).format()));
        }
      }
      return this;
    });
  }

  @Override
  public String toString() {
    return "the ZooKeeper namespace '" + getNamespace() + "'";
  }

  private Optional<String> findLeaderAddress(CuratorFramework zooKeeper) throws Exception {
    String node = ZooKeeperUtils.getLeaderPath(ZooKeeperUtils.getRestServerNode());
    byte[] data;
    try {
      data =
          zooKeeper
              .getData()
              .forPath(resolvePath(ZooKeeperUtils.generateConnectionInformationPath(node)));
    } catch (KeeperException.NoNodeException _) {
      return Optional.empty();
    }
    if (data == null || data.length == 0) {
      return Optional.empty();
    }
    // A serialized object follows the address, and is left unread.
    try (var in = new ObjectInputStream(new ByteArrayInputStream(data))) {
      return Optional.of(in.readUTF());
    }
  }

  private boolean hasCheckpoint(CuratorFramework zooKeeper, String jobId) throws Exception {
    return !listChildren(zooKeeper, resolvePath(ZooKeeperUtils.getJobsPath(), jobId, "checkpoints"))
        .isEmpty();
  }

  private static List<String> listChildren(CuratorFramework zooKeeper, String path)
      throws Exception {
    try {
      return zooKeeper.getChildren().forPath(path).stream().sorted().toList();
    } catch (KeeperException.NoNodeException _) {
      return List.of();
    }
  }

  private String getRootPath() {
    return ZooKeeperUtils.generateZookeeperPath(
        configuration.get(HighAvailabilityOptions.HA_ZOOKEEPER_ROOT));
  }

  private String resolvePath(String... segments) {
    return ZooKeeperUtils.generateZookeeperPath(
        getRootPath(), getNamespace(), String.join("/", segments));
  }

  private <T> T executeQuery(ZooKeeperQuery<T> query) throws JobException, InterruptedException {
    String quorum = configuration.get(HighAvailabilityOptions.HA_ZOOKEEPER_QUORUM, "");
    if (quorum.isBlank()) {
      throw new JobException(
          "ZooKeeper high availability requires high-availability.zookeeper.quorum");
    }
    long timeoutMillis =
        configuration.get(HighAvailabilityOptions.ZOOKEEPER_CONNECTION_TIMEOUT).toMillis();
    try (var client = ZooKeeperUtils.startCuratorFramework(configuration, _ -> {})) {
      CuratorFramework zooKeeper = client.asCuratorFramework();
      if (!zooKeeper.blockUntilConnected(Math.toIntExact(timeoutMillis), TimeUnit.MILLISECONDS)) {
        throw new JobException(
            "cannot reach ZooKeeper at %s\n-m HOST:PORT names a JobManager without it."
                .formatted(quorum));
      }
      // Curator creates a namespace when it first reads from it.
      return query.execute(zooKeeper.usingNamespace(null));
    } catch (JobException | InterruptedException e) {
      throw e;
    } catch (Exception e) {
      throw JobException.withRootCause("cannot read ZooKeeper at " + quorum, e);
    }
  }
}
