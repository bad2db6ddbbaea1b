package io.stateward.cli;

import java.util.Map;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;

/// A real ZooKeeper in this process.
final class ZooKeeperTestServer {
  private ZooKeeperTestServer() {}

  /// Starts a server on the loopback address. Its tick time of 1 s bounds the detection of an
  /// expired session.
  static TestingServer start() throws Exception {
    Map<String, Object> settings = Map.of("clientPortAddress", "127.0.0.1");
    return new TestingServer(
        new InstanceSpec(null, -1, -1, -1, true, -1, 1000, -1, settings, "127.0.0.1"), true);
  }

  static void createNode(TestingServer server, String path) throws Exception {
    try (var client =
        CuratorFrameworkFactory.newClient(server.getConnectString(), new RetryOneTime(100))) {
      client.start();
      client.create().creatingParentsIfNeeded().forPath(path);
    }
  }
}
