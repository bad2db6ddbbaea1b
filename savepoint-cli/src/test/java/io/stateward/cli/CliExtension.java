package io.stateward.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/// Runs the command in this JVM with a separate run directory for each test, and terminates the
/// embedded clusters that a failed test leaves running.
final class CliExtension implements BeforeEachCallback, AfterEachCallback {
  private Path runDirectory;

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    runDirectory =
        Files.createTempDirectory(JobTestUtils.ROOT.resolve("savepoint-cli/target"), "run");
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    JobTestUtils.listClusterProcesses(runDirectory).forEach(ProcessHandle::destroy);
    // A process that is still running would write to the temporary directory that JUnit deletes.
    awaitClusterShutdown();
  }

  Path runDirectory() {
    return runDirectory;
  }

  Map<String, String> environment() {
    return Map.of("STATEWARD_RUN_DIR", runDirectory.toString());
  }

  CliResult run(Object... args) {
    return CliResult.runWithEnvironment(environment(), args);
  }

  /// Waits until all detached clusters of this run directory have exited.
  void awaitClusterShutdown() throws Exception {
    JobTestUtils.waitUntil(
        "embedded cluster shutdown",
        () -> JobTestUtils.listClusterProcesses(runDirectory).isEmpty());
  }
}
