package io.stateward.testdata.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;

/// A nameservice of two NameNodes and one DataNode, with the trash enabled on the server.
public final class FailoverHdfs implements AutoCloseable {
  public static final String NAMESERVICE = "hdfs://warehouse";

  private final Path configurationDirectory;
  private final MiniDFSCluster cluster;
  private final DistributedFileSystem files;
  private int activeIndex;

  /// Starts the cluster, with its data and its `HADOOP_CONF_DIR` under `baseDirectory`.
  public FailoverHdfs(Path baseDirectory) throws IOException {
    var serverConfiguration = new HdfsConfiguration();
    serverConfiguration.setBoolean("dfs.namenode.edits.noeditlogchannelflush", true);
    serverConfiguration.setInt("fs.trash.interval", 1440);
    serverConfiguration.setInt("dfs.heartbeat.interval", 1);
    cluster =
        new MiniDFSCluster.Builder(serverConfiguration, baseDirectory.resolve("data").toFile())
            .nnTopology(MiniDFSNNTopology.simpleHATopology())
            .numDataNodes(1)
            .build();
    cluster.transitionToActive(activeIndex);
    cluster.waitActive();
    var siteConfiguration = new Configuration(false);
    siteConfiguration.set("fs.defaultFS", NAMESERVICE);
    siteConfiguration.set("dfs.replication", "1");
    siteConfiguration.set("dfs.nameservices", "warehouse");
    siteConfiguration.set("dfs.ha.namenodes.warehouse", "one,two");
    siteConfiguration.set("dfs.namenode.rpc-address.warehouse.one", getNameNodeAddress(0));
    siteConfiguration.set("dfs.namenode.rpc-address.warehouse.two", getNameNodeAddress(1));
    siteConfiguration.set(
        "dfs.client.failover.proxy.provider.warehouse",
        ConfiguredFailoverProxyProvider.class.getName());
    configurationDirectory = Files.createDirectory(baseDirectory.resolve("conf"));
    try (var out = Files.newOutputStream(configurationDirectory.resolve("hdfs-site.xml"))) {
      siteConfiguration.writeXml(out);
    }
    var clientConfiguration = new HdfsConfiguration();
    siteConfiguration.forEach(entry -> clientConfiguration.set(entry.getKey(), entry.getValue()));
    files = (DistributedFileSystem) FileSystem.newInstance(clientConfiguration);
  }

  /// Returns the environment variables that configure a client for the nameservice.
  public Map<String, String> getEnvironment() {
    return Map.of("HADOOP_CONF_DIR", configurationDirectory.toString());
  }

  /// Returns a Hadoop client that acts as the superuser.
  public DistributedFileSystem getFileSystem() {
    return files;
  }

  /// Returns `hdfs://HOST:PORT` of the active NameNode.
  public String getActiveUri() {
    return "hdfs://" + getNameNodeAddress(activeIndex);
  }

  /// Returns `hdfs://HOST:PORT` of the standby NameNode.
  public String getStandbyUri() {
    return "hdfs://" + getNameNodeAddress(1 - activeIndex);
  }

  /// Transitions the active NameNode to standby, and the standby NameNode to active.
  public synchronized void failOver() throws IOException {
    cluster.transitionToStandby(activeIndex);
    activeIndex = 1 - activeIndex;
    cluster.transitionToActive(activeIndex);
  }

  @Override
  public void close() throws IOException {
    files.close();
    cluster.shutdown(false, false);
  }

  private String getNameNodeAddress(int nameNodeIndex) {
    return "127.0.0.1:" + cluster.getNameNodePort(nameNodeIndex);
  }
}
