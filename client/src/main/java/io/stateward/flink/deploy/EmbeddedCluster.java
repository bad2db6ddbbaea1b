package io.stateward.flink.deploy;

import io.stateward.flink.config.FlinkConfigurations;
import io.stateward.flink.job.JobException;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// A `MiniCluster` in this JVM, registered in the [EmbeddedClusterRegistry] until it is closed.
///
/// Its RPC and its shuffle use no sockets. It listens on two loopback ports, for the REST endpoint
/// and the blob server, and both require the key of [EmbeddedTls].
final class EmbeddedCluster implements ClusterHandle {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedCluster.class);

  /// Flink delays shutdown until every savepoint result has been fetched, which may never happen.
  private static final long CLOSE_TIMEOUT_SECONDS = 10;

  /// Interval at which the registry files are rewritten, so that `/tmp` cleanup does not delete
  /// them.
  private static final Duration RENEWAL_INTERVAL = Duration.ofMinutes(1);

  private final String name;
  private final EmbeddedClusterRegistry registry;
  private final byte[] keyStore;
  private final TemporaryDirectory temporaryDirectory;
  private final Thread shutdownHook = new Thread(this::close);
  private final Thread renewalThread = Thread.ofVirtual().unstarted(this::renewRegistration);
  private volatile @Nullable MiniCluster flinkCluster;
  private volatile @Nullable FlinkClusterClient cluster;
  private volatile @Nullable EmbeddedWebInterface webInterface;
  private boolean closed;

  private EmbeddedCluster(
      String name,
      EmbeddedClusterRegistry registry,
      byte[] keyStore,
      TemporaryDirectory temporaryDirectory) {
    this.name = name;
    this.registry = registry;
    this.keyStore = keyStore;
    this.temporaryDirectory = temporaryDirectory;
  }

  static EmbeddedCluster start(
      String name, Configuration settings, EmbeddedClusterRegistry registry) throws IOException {
    FlinkConfigurations.applyToFileSystems(settings);
    byte[] keyStore = EmbeddedTls.generateKeyStore();
    TemporaryDirectory temporaryDirectory =
        EmbeddedClusterConfiguration.createTemporaryDirectory(settings);
    var embedded = new EmbeddedCluster(name, registry, keyStore, temporaryDirectory);
    // Flink's threads must not inherit the class loader of the program that is executing a job.
    try (var _ = TemporaryClassLoaderContext.of(EmbeddedCluster.class.getClassLoader())) {
      Runtime.getRuntime().addShutdownHook(embedded.shutdownHook);
      embedded.startServers(settings);
      return embedded;
    } catch (Exception e) {
      embedded.close();
      throw JobException.withRootCause("the embedded Flink did not start", e);
    }
  }

  private void startServers(Configuration settings) throws Exception {
    settings.addAll(EmbeddedTls.createSettings(registry.writeKeyStore(name, keyStore)));
    var miniCluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setNumTaskManagers(1)
                .setNumSlotsPerTaskManager(settings.get(TaskManagerOptions.NUM_TASK_SLOTS))
                .setRpcServiceSharing(RpcServiceSharing.SHARED)
                .setCommonBindAddress(EmbeddedClusterRegistry.LOOPBACK)
                .build());
    flinkCluster = miniCluster;
    miniCluster.start();
    // The REST endpoint returns HTTP 503 until the Dispatcher is the leader, which this call
    // awaits.
    miniCluster.listJobs().get();
    FlinkRestClient rest =
        registry.createClient(name, miniCluster.getRestAddress().get().getPort());
    cluster = new FlinkClusterClient(rest, true);
    if (settings.get(DeploymentTarget.WEB_INTERFACE)) {
      webInterface =
          EmbeddedWebInterface.start(rest.address(), SslContextFactory.createContext(settings));
    }
    writeRegistration();
    renewalThread.start();
  }

  @Override
  public FlinkClusterClient cluster() {
    return Objects.requireNonNull(cluster);
  }

  private synchronized void writeRegistration() throws IOException {
    if (closed) {
      return;
    }
    registry.writeKeyStore(name, keyStore);
    EmbeddedWebInterface proxy = webInterface;
    if (proxy != null) {
      registry.writeWebUrl(name, proxy.getUrl());
    }
    registry.writeEntry(name, cluster().address().getPort());
  }

  private void renewRegistration() {
    try {
      while (true) {
        Thread.sleep(RENEWAL_INTERVAL);
        try {
          writeRegistration();
        } catch (IOException e) {
          LOG.warn("Cannot renew the files of {} in {}", name, registry.directory(), e);
        }
      }
    } catch (InterruptedException _) {
      // The cluster was closed.
    }
  }

  boolean hasActiveJob() throws ExecutionException, InterruptedException {
    return Objects.requireNonNull(flinkCluster).listJobs().get().stream()
        .anyMatch(job -> !job.getJobState().isGloballyTerminalState());
  }

  @Override
  public synchronized void close() {
    closed = true;
    renewalThread.interrupt();
    IOUtils.closeQuietly(webInterface);
    IOUtils.closeQuietly(() -> registry.removeEntry(name));
    try {
      MiniCluster miniCluster = flinkCluster;
      if (miniCluster != null) {
        miniCluster.closeAsync().get(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
      }
    } catch (ExecutionException | TimeoutException e) {
      LOG.warn("The embedded Flink did not stop cleanly", e);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    temporaryDirectory.close();
    ShutdownHookUtil.removeShutdownHook(shutdownHook, name, LOG);
  }
}
