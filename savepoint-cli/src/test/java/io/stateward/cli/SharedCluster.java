package io.stateward.cli;

import io.stateward.testdata.cluster.Hdfs;
import io.stateward.testdata.cluster.StandaloneFlink;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;

/// A standalone cluster shared by all tests in a JVM: unmodified Flink with the backend jar and
/// HDFS.
final class SharedCluster {
  private static StandaloneFlink flink;

  private SharedCluster() {}

  static synchronized StandaloneFlink get() throws IOException, InterruptedException {
    if (flink == null) {
      flink =
          StandaloneFlink.start(
              Files.createTempDirectory(JobTestUtils.ROOT.resolve("savepoint-cli/target"), "flink"),
              List.of(JobTestUtils.ROOT.resolve("runtime/target/stateward-backend.jar")),
              Map.of(
                  "state.backend.type",
                  "io.stateward.flink.StatewardBackendFactory",
                  "execution.checkpointing.dir",
                  Hdfs.getShared().createDirectory()),
              Hdfs.getShared().getEnvironment());
    }
    return flink;
  }
}
