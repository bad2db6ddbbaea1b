package io.stateward.flink.probe;

import io.stateward.flink.job.ChildJvmTask;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;

/// The entry point of the child JVM of [OperatorProber]. It handles requests until it is killed.
final class ProbeMain {

  private ProbeMain() {}

  static void main(String[] args) throws IOException {
    ChildJvmTask.handleRequest(args, Integer.class, ProbeMain::handleRequests);
  }

  /// Executes `request` in this JVM as the child would, and discards the results.
  static void runTraining(OperatorProber.Request request) throws IOException {
    try (var directory = TemporaryDirectory.create()) {
      Path file = directory.path().resolve(ProbeProcess.REQUEST_FILE_NAME);
      ChildJvmTask.writeObjectFile(file, request);
      initializeJvm();
      executeRequest(file, directory.path()::resolve);
    } catch (Exception e) {
      throw new IOException("cannot execute the probe request in the training JVM", e);
    }
  }

  private static void initializeJvm() {
    DeserializationGuard.installFilter();
    loadFlinkClasses();
  }

  /// Initializes the classes that every request uses, while the parent plans the job.
  private static void loadFlinkClasses() {
    try {
      Environment environment = ProbeEnvironment.createEmpty();
      var _ = new ProbeTask<>(environment);
      try (var backend =
          new KeyedTrialBackend(
              new HashMapStateBackend(), environment, LongSerializer.INSTANCE, 1, List.of())) {
        backend.readStates();
      }
    } catch (Exception | LinkageError _) {
      // A request that needs the same classes reports the failure.
    }
  }

  /// @param resultFiles returns the path of the result with a given name
  private static void executeRequest(Path requestFile, Function<String, Path> resultFiles)
      throws Exception {
    new ProbeExecution(
            ChildJvmTask.readObjectFile(requestFile, OperatorProber.Request.class), resultFiles)
        .execute();
  }

  private static Path getRequestFile(Path directory, int index) {
    return directory.resolve(ProbeProcess.getFileName(index, ProbeProcess.REQUEST_FILE_NAME));
  }

  private static int handleRequests(int firstRequestIndex, Path directory) throws Exception {
    initializeJvm();
    for (int index = firstRequestIndex; ; index++) {
      Path file = getRequestFile(directory, index);
      while (!Files.exists(file)) {
        Thread.sleep(ProbeProcess.POLL_INTERVAL);
      }
      int requestIndex = index;
      executeRequest(file, name -> directory.resolve(ProbeProcess.getFileName(requestIndex, name)));
    }
  }
}
