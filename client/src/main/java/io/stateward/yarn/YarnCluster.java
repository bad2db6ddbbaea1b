package io.stateward.yarn;

import io.stateward.flink.config.ConfigurationException;
import io.stateward.flink.config.FlinkConfigurations;
import io.stateward.flink.deploy.YarnApplicationClient;
import io.stateward.flink.job.JobException;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.client.deployment.ClusterDeploymentException;
import org.apache.flink.client.deployment.ClusterSpecification;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.yarn.Utils;
import org.apache.flink.yarn.YarnClientYarnClusterInformationRetriever;
import org.apache.flink.yarn.YarnClusterClientFactory;
import org.apache.flink.yarn.YarnClusterDescriptor;
import org.apache.flink.yarn.configuration.YarnConfigOptions;
import org.apache.flink.yarn.configuration.YarnDeploymentTarget;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;

/// A client for the YARN cluster that a Flink configuration specifies.
public final class YarnCluster implements YarnApplicationClient {
  /// Marks a per-job application. YARN keeps tags in lower case.
  private static final String JOB_TAG = "stateward-job";

  private static final EnumSet<YarnApplicationState> TERMINAL_STATES =
      EnumSet.of(
          YarnApplicationState.FINISHED, YarnApplicationState.FAILED, YarnApplicationState.KILLED);

  /// The total and free resources of a NodeManager. Memory is in bytes.
  public record Node(String name, long memory, long freeMemory, int cores, int freeCores) {}

  private interface YarnCall<T> {
    T apply(YarnClient client) throws IOException, YarnException, ClusterDeploymentException;
  }

  private final Configuration configuration;
  private final YarnConfiguration hadoop;

  /// @param configuration the Flink configuration, with Hadoop's options as `flink.hadoop.*`
  public YarnCluster(Configuration configuration) throws IOException {
    this.configuration = configuration;
    if (configuration.keySet().stream().noneMatch(YarnCluster::isResourceManagerKey)) {
      throw new JobException(
          "no YARN ResourceManager is configured\n"
              + "Set HADOOP_CONF_DIR to the directory that holds yarn-site.xml.");
    }
    FlinkConfigurations.applyToFileSystems(configuration);
    hadoop = Utils.getYarnAndHadoopConfiguration(configuration);
    // By default, the client retries a connection for 15 min.
    setDefault(YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS, 20_000);
    setDefault(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, 5_000);
    // The timeline client needs libraries that are not on the class path, and Flink does not use
    // it.
    hadoop.setBoolean(YarnConfiguration.TIMELINE_SERVICE_ENABLED, false);
  }

  /// The cluster that Hadoop's configuration files name, as found through `environment`.
  ///
  /// @param configuration the Flink configuration
  /// @param overrides settings that take precedence over those files
  public static YarnCluster open(
      Configuration configuration, Map<String, String> environment, Map<String, String> overrides)
      throws IOException {
    var settings = new Configuration(configuration);
    try (var storage = new Storage(environment, overrides)) {
      storage.getFlinkSettings().forEach(settings::setString);
    }
    return new YarnCluster(settings);
  }

  /// Lists the NodeManagers in state `RUNNING`, sorted by name.
  public List<Node> listNodes() throws JobException {
    return callYarn(client -> client.getNodeReports(NodeState.RUNNING)).stream()
        .map(YarnCluster::convertReport)
        .sorted(Comparator.comparing(Node::name))
        .toList();
  }

  @Override
  public List<Application> listApplications() throws IOException {
    Set<String> type =
        Set.of(configuration.get(YarnConfigOptions.APPLICATION_TYPE, "Apache Flink"));
    String user = UserGroupInformation.getCurrentUser().getShortUserName();
    return callYarn(client -> client.getApplications(type, EnumSet.complementOf(TERMINAL_STATES)))
        .stream()
        .filter(report -> report.getUser().equals(user) && !isTerminating(report))
        .sorted(Comparator.comparing(ApplicationReport::getApplicationId))
        .map(YarnCluster::convertReport)
        .toList();
  }

  @Override
  public Application getApplication(String id) throws JobException {
    ApplicationReport report = fetchReport(id);
    if (isTerminating(report)) {
      throw new JobException(
          "%s has ended: %s\n'yarn logs -applicationId %1$s' shows its log."
              .formatted(id, report.getFinalApplicationStatus()));
    }
    return convertReport(report);
  }

  @Override
  public boolean hasEnded(String id) throws JobException {
    return TERMINAL_STATES.contains(fetchReport(id).getYarnApplicationState());
  }

  @Override
  public Application startApplication(String name, ApplicationType applicationType)
      throws JobException {
    Configuration settings = YarnConfigurationDefaults.applyDefaults(configuration);
    YarnConfigurationDefaults.addLibraries(settings);
    settings.set(DeploymentOptions.TARGET, YarnDeploymentTarget.SESSION.getName());
    settings.set(
        YarnConfigOptions.APPLICATION_NAME, settings.get(YarnConfigOptions.APPLICATION_NAME, name));
    if (applicationType == ApplicationType.JOB) {
      var tags = new ArrayList<>(List.of(JOB_TAG));
      settings.getOptional(YarnConfigOptions.APPLICATION_TAGS).ifPresent(tags::add);
      settings.set(YarnConfigOptions.APPLICATION_TAGS, String.join(",", tags));
    }
    ClusterSpecification specification;
    try {
      specification = new YarnClusterClientFactory().getClusterSpecification(settings);
    } catch (RuntimeException e) {
      throw JobException.withRootCause("invalid memory settings", e);
    }
    callYarn(client ->
        new Descriptor(settings, client, applicationType).deploySessionCluster(specification));
    // Flink's deployment reinitializes the file systems, so restore their configuration.
    try {
      FlinkConfigurations.applyToFileSystems(configuration);
    } catch (ConfigurationException e) {
      throw new JobException(String.valueOf(e.getMessage()), e);
    }
    return getApplication(settings.get(YarnConfigOptions.APPLICATION_ID));
  }

  private ApplicationReport fetchReport(String id) throws JobException {
    return callYarn(client -> {
      try {
        return client.getApplicationReport(ApplicationId.fromString(id));
      } catch (ApplicationNotFoundException e) {
        throw new JobException("YARN has no application " + id, e);
      }
    });
  }

  /// Runs `call` with a new `YarnClient` and this class's loader. The caller may be a job's `main`,
  /// whose class loader is closed before the cleanup hook of a failed deployment runs, so that hook
  /// must not inherit it.
  private <T> T callYarn(YarnCall<T> call) throws JobException {
    try (var _ = TemporaryClassLoaderContext.of(YarnCluster.class.getClassLoader());
        YarnClient client = YarnClient.createYarnClient()) {
      client.init(hadoop);
      client.start();
      return call.apply(client);
    } catch (JobException e) {
      throw e;
    } catch (ClusterDeploymentException e) {
      throw newDeploymentException(e);
    } catch (IOException | YarnException | RuntimeException e) {
      throw JobException.withRootCause(
          ExceptionUtils.findThrowable(e, ConnectException.class).isPresent()
              ? "cannot reach YARN's ResourceManager"
              : "YARN's ResourceManager failed",
          e);
    }
  }

  /// Extracts YARN's diagnostics, which follow the first line of Flink's message for a failed
  /// application.
  private static JobException newDeploymentException(ClusterDeploymentException failure) {
    List<String> lines =
        String.valueOf(Objects.requireNonNullElse(failure.getCause(), failure).getMessage())
            .lines()
            .toList();
    if (lines.size() < 3 || !lines.getLast().startsWith("yarn logs")) {
      return JobException.withRootCause("YARN did not start Flink", failure);
    }
    return new JobException(
        "YARN did not start Flink: %s\nSee '%s'. The nodes need Java 25, which env.java.home can name."
            .formatted(lines.get(1).replace("Diagnostics from YARN: ", ""), lines.getLast()),
        failure);
  }

  private void setDefault(String key, long value) {
    if (configuration.keySet().stream()
        .noneMatch(configuredKey -> configuredKey.endsWith("." + key))) {
      hadoop.setLong(key, value);
    }
  }

  private static boolean isResourceManagerKey(String key) {
    return key.matches("flink\\.(hadoop\\.)?yarn\\.resourcemanager\\.(address|hostname).*");
  }

  private static boolean isTerminating(ApplicationReport report) {
    return TERMINAL_STATES.contains(report.getYarnApplicationState())
        || (report.getYarnApplicationState() == YarnApplicationState.RUNNING
            && report.getFinalApplicationStatus() != FinalApplicationStatus.UNDEFINED);
  }

  /// Flink's JobManager registers its REST port as the RPC port.
  private static Application convertReport(ApplicationReport report) {
    boolean running = report.getYarnApplicationState() == YarnApplicationState.RUNNING;
    return new Application(
        report.getApplicationId().toString(),
        report.getName(),
        report.getApplicationTags().contains(JOB_TAG)
            ? ApplicationType.JOB
            : ApplicationType.SESSION,
        running && report.getRpcPort() > 0
            ? Optional.of(report.getHost() + ":" + report.getRpcPort())
            : Optional.empty());
  }

  private static Node convertReport(NodeReport node) {
    Resource capacity = node.getCapability();
    Resource used = Objects.requireNonNullElse(node.getUsed(), Resource.newInstance(0, 0));
    return new Node(
        node.getNodeId().toString(),
        capacity.getMemorySize() << 20,
        (capacity.getMemorySize() - used.getMemorySize()) << 20,
        capacity.getVirtualCores(),
        capacity.getVirtualCores() - used.getVirtualCores());
  }

  /// A cluster descriptor that selects the application master by [ApplicationType].
  private final class Descriptor extends YarnClusterDescriptor {
    private final ApplicationType clusterType;

    Descriptor(Configuration settings, YarnClient client, ApplicationType applicationType) {
      super(
          settings, hadoop, client, YarnClientYarnClusterInformationRetriever.create(client), true);
      this.clusterType = applicationType;
    }

    @Override
    protected String getYarnSessionClusterEntrypoint() {
      return clusterType == ApplicationType.JOB
          ? PerJobEntrypoint.class.getName()
          : super.getYarnSessionClusterEntrypoint();
    }
  }
}
