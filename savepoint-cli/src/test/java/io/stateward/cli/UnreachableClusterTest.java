package io.stateward.cli;

import com.sun.net.httpserver.HttpServer;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Tests the errors of the job commands when the server is unreachable or is not a compatible
/// Flink.
@Timeout(60)
class UnreachableClusterTest {
  private static final String JOB = "0123456789abcdef0123456789abcdef";
  private static final Path JAR = JobTestUtils.getExamplePath("dedup.jar");

  @RegisterExtension final CliExtension shell = new CliExtension();

  @Test
  void reportsUnreachableCluster() throws IOException {
    String address = "127.0.0.1:" + StandaloneFlink.findFreePort();
    String error = "cannot reach Flink at " + address + ": connection refused";
    shell.run("run", "-m", address, JAR).assertError(3, error);
    shell.run("list", "-m", "http://" + address + "/#/overview").assertError(3, error);
    for (String subcommand : new String[] {"savepoint", "stop", "cancel", "checkpoint"}) {
      shell.run(subcommand, "-m", address, JOB).assertError(3, error);
      shell.run(subcommand, JOB).assertError(3, "no job " + JOB + " on the embedded Flink");
    }
  }

  @Test
  void usesConfiguredClusterUnlessOverridden(@TempDir Path conf) throws IOException {
    int port = StandaloneFlink.findFreePort();
    Files.writeString(
        conf.resolve("flink-conf.yaml"), "jobmanager.rpc.address: 127.0.0.1\nrest.port: " + port);
    var environment =
        Map.of("FLINK_CONF_DIR", "" + conf, "STATEWARD_RUN_DIR", "" + shell.runDirectory());
    CliResult.runWithEnvironment(environment, "list").assertError(3, "127.0.0.1:" + port);
    CliResult.runWithEnvironment(environment, "list", "-t", "local").assertSuccess();
  }

  @Test
  void reportsUnreachableNameNode() throws IOException {
    String hdfs = "hdfs://127.0.0.1:" + StandaloneFlink.findFreePort();
    shell.run("run", "-s", hdfs + "/savepoint-1", JAR).assertError(3, hdfs, "refused");
    shell.run("run", hdfs + "/job.jar").assertError(3, hdfs, "refused");
    shell.run("savepoint", "-d", hdfs + "/savepoint-1").assertError(3, hdfs, "refused");
  }

  @Test
  void rejectsNonFlinkServerAndIncompatibleVersion() throws IOException {
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          boolean isConfigRequest = exchange.getRequestURI().getPath().equals("/config");
          String body = isConfigRequest ? "{\"flink-version\": \"1.20.1\"}" : "<html>";
          exchange.sendResponseHeaders(200, body.length());
          exchange.getResponseBody().write(body.getBytes(StandardCharsets.UTF_8));
          exchange.close();
        });
    server.start();
    try {
      String address = "127.0.0.1:" + server.getAddress().getPort();
      shell.run("list", "-m", address).assertError(3, "is not a Flink REST endpoint");
      shell
          .run("run", "-m", address, JobTestUtils.getExamplePath("dedup.sql"))
          .assertError(3, "runs Flink 1.20", "only to Flink 2.3");
    } finally {
      server.stop(0);
    }
  }
}
