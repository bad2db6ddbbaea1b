package io.stateward.savepoint;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.storage.Location;
import io.stateward.testdata.cluster.Hdfs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HdfsSnapshotIT extends SnapshotContract {
  @Override
  String copyToFileSystem(Path directory) throws IOException {
    return Hdfs.getShared().upload(directory);
  }

  @Override
  Map<String, String> getEnvironment() {
    return Hdfs.getShared().getEnvironment();
  }

  @Test
  void findsTheNameNodeInTheConfiguration() throws IOException {
    String uriWithoutAuthority =
        "hdfs://" + Location.parse(copyToFileSystem(SnapshotFormatFixture.HEAP.getPath())).path();
    runCommand("inspect", uriWithoutAuthority).assertSuccess();
    CliResult.run("inspect", "-D", "fs.defaultFS=" + Hdfs.getShared().getUri(), uriWithoutAuthority)
        .assertSuccess();
    CliResult.run("inspect", uriWithoutAuthority).assertError(3, "no NameNode is specified");
  }

  @Test
  @Timeout(30)
  void timesOutOnUnresponsiveNameNode() throws IOException {
    try (var unresponsive =
        new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress())) {
      CliResult.run("inspect", "hdfs://127.0.0.1:" + unresponsive.getLocalPort() + "/savepoint")
          .assertError(3, "did not respond");
    }
  }
}
