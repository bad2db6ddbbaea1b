package io.stateward.testdata.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.server.namenode.NameNodeAdapter;
import org.jspecify.annotations.Nullable;

/// An in-process HDFS cluster with one NameNode and one DataNode. Startup takes seconds, so all
/// tests in a JVM share one instance.
public final class Hdfs {
  private static @Nullable Hdfs shared;

  private final Path baseDirectory;
  private final MiniDFSCluster cluster;
  private final AtomicInteger directoryCounter = new AtomicInteger();

  private Hdfs() throws IOException {
    baseDirectory = Files.createTempDirectory("stateward-hdfs");
    var configuration = new HdfsConfiguration();
    configuration.setBoolean("dfs.namenode.edits.noeditlogchannelflush", true);
    cluster =
        new MiniDFSCluster.Builder(configuration, baseDirectory.resolve("data").toFile())
            .numDataNodes(1)
            .build();
    cluster.waitActive();
    var site = new Configuration(false);
    site.set("fs.defaultFS", getUri());
    site.set("dfs.replication", "1");
    Path file = Files.createDirectory(getConfigurationDirectory()).resolve("core-site.xml");
    try (var out = Files.newOutputStream(file)) {
      site.writeXml(out);
    }
  }

  /// Returns the shared cluster, which is started on first use and shut down on JVM exit.
  public static synchronized Hdfs getShared() {
    if (shared == null) {
      try {
        shared = new Hdfs();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      Runtime.getRuntime().addShutdownHook(new Thread(shared::shutDown));
    }
    return shared;
  }

  /// Returns `hdfs://127.0.0.1:PORT`.
  public String getUri() {
    return "hdfs://127.0.0.1:" + cluster.getNameNodePort();
  }

  /// Returns a Hadoop client for test setup and assertions.
  public FileSystem getFileSystem() throws IOException {
    return cluster.getFileSystem();
  }

  /// Returns the environment variables with which `hdfs:///` resolves to this cluster.
  public Map<String, String> getEnvironment() {
    return Map.of("HADOOP_CONF_DIR", getConfigurationDirectory().toString());
  }

  /// Creates a directory that no other test uses, and returns its URI.
  public String createDirectory() throws IOException {
    String path = "/test-" + directoryCounter.incrementAndGet();
    getFileSystem().mkdirs(new org.apache.hadoop.fs.Path(path));
    return getUri() + path;
  }

  /// Copies a local file or directory tree into a new directory, and returns the URI of the copy.
  public String upload(Path localPath) throws IOException {
    String targetUri = createDirectory() + "/" + localPath.getFileName();
    getFileSystem()
        .copyFromLocalFile(
            new org.apache.hadoop.fs.Path(localPath.toUri()),
            new org.apache.hadoop.fs.Path(targetUri));
    return targetUri;
  }

  /// Returns the number of RPC requests that the NameNode has handled, including DataNode
  /// heartbeats.
  public long getRpcCount() {
    return NameNodeAdapter.getRpcServer(cluster.getNameNode()).getTotalRequests();
  }

  private Path getConfigurationDirectory() {
    return baseDirectory.resolve("conf");
  }

  /// Shuts down the cluster and deletes its files. Calling this before JVM shutdown begins produces
  /// less log output than the shutdown hook does.
  public void shutDown() {
    if (Files.exists(baseDirectory)) {
      cluster.shutdown(false, false);
      FileUtil.fullyDelete(baseDirectory.toFile());
    }
  }
}
