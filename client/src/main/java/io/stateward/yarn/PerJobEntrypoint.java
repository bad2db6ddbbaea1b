package io.stateward.yarn;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.dispatcher.runner.DefaultDispatcherRunnerFactory;
import org.apache.flink.runtime.entrypoint.ClusterEntrypoint;
import org.apache.flink.runtime.entrypoint.ClusterEntrypointUtils;
import org.apache.flink.runtime.entrypoint.DynamicParametersConfigurationParserFactory;
import org.apache.flink.runtime.entrypoint.component.DefaultDispatcherResourceManagerComponentFactory;
import org.apache.flink.runtime.entrypoint.component.DispatcherResourceManagerComponentFactory;
import org.apache.flink.runtime.rest.SessionRestEndpointFactory;
import org.apache.flink.runtime.util.JvmShutdownSafeguard;
import org.apache.flink.yarn.entrypoint.YarnEntrypointUtils;
import org.apache.flink.yarn.entrypoint.YarnResourceManagerFactory;
import org.apache.flink.yarn.entrypoint.YarnSessionClusterEntrypoint;
import org.slf4j.LoggerFactory;

/// The application master of a per-job application: a Flink session cluster with a
/// [PerJobDispatcher].
public final class PerJobEntrypoint extends YarnSessionClusterEntrypoint {
  private PerJobEntrypoint(Configuration configuration) {
    super(configuration);
  }

  /// `args` holds the memory settings that Flink's client computed, as `-D` options.
  public static void main(String[] args) {
    JvmShutdownSafeguard.installAsShutdownHook(LoggerFactory.getLogger(PerJobEntrypoint.class));
    Configuration memory =
        ClusterEntrypointUtils.parseParametersOrExit(
            args, new DynamicParametersConfigurationParserFactory(), PerJobEntrypoint.class);
    Configuration configuration =
        YarnEntrypointUtils.loadConfiguration(
            System.getProperty("user.dir"), memory, System.getenv());
    ClusterEntrypoint.runClusterEntrypoint(new PerJobEntrypoint(configuration));
  }

  @Override
  protected DispatcherResourceManagerComponentFactory
      createDispatcherResourceManagerComponentFactory(Configuration configuration) {
    return new DefaultDispatcherResourceManagerComponentFactory(
        DefaultDispatcherRunnerFactory.createSessionRunner(PerJobDispatcher::new),
        YarnResourceManagerFactory.getInstance(),
        SessionRestEndpointFactory.INSTANCE);
  }
}
