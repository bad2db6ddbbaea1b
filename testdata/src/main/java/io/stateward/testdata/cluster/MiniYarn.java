package io.stateward.testdata.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/// A YARN cluster on [Hdfs#shared]: a ResourceManager with the queues `default` and `streaming`,
/// and one NodeManager. The class path of a container holds only the files that the application
/// ships.
public final class MiniYarn implements AutoCloseable {
  private static final String QUEUE_KEY_PREFIX = "yarn.scheduler.capacity.root.";

  private final Path configurationDirectory;
  private final MiniYARNCluster cluster = new MiniYARNCluster("yarn", 1, 1, 1);
  private final YarnClient client = YarnClient.createYarnClient();

  /// Starts the cluster, and writes the client configuration into `directory`.
  public MiniYarn(Path directory) throws Exception {
    var server = new YarnConfiguration();
    Map.of(
            QUEUE_KEY_PREFIX + "queues",
            "default,streaming",
            QUEUE_KEY_PREFIX + "default.capacity",
            "50",
            QUEUE_KEY_PREFIX + "streaming.capacity",
            "50",
            "yarn.scheduler.capacity.maximum-am-resource-percent",
            "1",
            "yarn.scheduler.minimum-allocation-mb",
            "64",
            "yarn.minicluster.yarn.nodemanager.resource.memory-mb",
            "32768",
            "yarn.nodemanager.resource.cpu-vcores",
            "64",
            "yarn.nodemanager.disk-health-checker.enable",
            "false",
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
            "100",
            "fs.defaultFS",
            Hdfs.getShared().getUri())
        .forEach(server::set);
    cluster.init(server);
    cluster.start();
    cluster.waitForNodeManagersToConnect(60_000);
    client.init(cluster.getConfig());
    client.start();
    configurationDirectory = directory;
    Path hdfs = Path.of(Hdfs.getShared().getEnvironment().getOrDefault("HADOOP_CONF_DIR", ""));
    Files.copy(hdfs.resolve("core-site.xml"), configurationDirectory.resolve("core-site.xml"));
    var site = new Configuration(false);
    for (String key :
        List.of(YarnConfiguration.RM_ADDRESS, YarnConfiguration.RM_SCHEDULER_ADDRESS)) {
      site.set(key, cluster.getConfig().get(key));
    }
    site.set(YarnConfiguration.RM_SCHEDULER_MINIMUM_ALLOCATION_MB, "64");
    site.set(YarnConfiguration.YARN_APPLICATION_CLASSPATH, "none");
    try (var out = Files.newOutputStream(configurationDirectory.resolve("yarn-site.xml"))) {
      site.writeXml(out);
    }
  }

  /// Returns the environment variables that configure a client for this cluster and its HDFS.
  public Map<String, String> getEnvironment() {
    return Map.of("HADOOP_CONF_DIR", configurationDirectory.toString());
  }

  /// Returns the reports of all applications, including terminated ones.
  public List<ApplicationReport> listApplications() throws IOException, YarnException {
    return client.getApplications();
  }

  public ApplicationReport getReport(String id) throws IOException, YarnException {
    return client.getApplicationReport(ApplicationId.fromString(id));
  }

  /// Returns the memory in MB of each container of application `id`.
  public List<Long> getContainerMegabytes(String id) throws IOException, YarnException {
    return client.getContainers(getReport(id).getCurrentApplicationAttemptId()).stream()
        .map(ContainerReport::getAllocatedResource)
        .map(resource -> resource.getMemorySize())
        .toList();
  }

  /// Kills the ApplicationMaster process of application `id`, which is a descendant of this JVM.
  public void killApplicationMaster(String id) throws IOException, YarnException {
    String container =
        client
            .getApplicationAttemptReport(getReport(id).getCurrentApplicationAttemptId())
            .getAMContainerId()
            .toString();
    List<ProcessHandle> masterProcesses =
        ProcessHandle.current()
            .descendants()
            .filter(process -> process.info().commandLine().orElse("").contains(container))
            .flatMap(ProcessHandle::descendants)
            .toList();
    if (masterProcesses.isEmpty()) {
      throw new IllegalStateException(
          "no process found for ApplicationMaster container " + container);
    }
    masterProcesses.forEach(ProcessHandle::destroyForcibly);
  }

  /// Kills all applications before stopping the cluster, so that no container process is leaked.
  @Override
  public void close() throws IOException, YarnException {
    for (ApplicationReport application : listApplications()) {
      client.killApplication(application.getApplicationId());
    }
    client.stop();
    cluster.stop();
  }
}
