package io.stateward.flink.probe;

import io.stateward.flink.job.ChildJvmTask;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;

/// A child JVM that runs [ProbeMain], and handles requests one at a time.
final class ProbeProcess implements AutoCloseable {
  static final String REQUEST_FILE_NAME = "request";
  static final String DONE_FILE_NAME = "done";
  static final Duration POLL_INTERVAL = Duration.ofMillis(2);

  /// Bounds what a corrupt length can allocate. An inherited `-Xmx` overrides it.
  private static final String MAX_HEAP_OPTION = "-Xmx1g";

  /// The probe reads a bounded sample and ends within seconds, before optimized code would pay off.
  private static final String COMPILER_OPTION = "-XX:TieredStopAtLevel=1";

  private final String classPath;
  private final ChildJvmTask task;
  private final Process process;
  private int requestIndex = -1;

  ProbeProcess(String classPath) throws IOException {
    this.classPath = classPath;
    task = new ChildJvmTask(0);
    try {
      process = task.start(classPath, ProbeMain.class, MAX_HEAP_OPTION, COMPILER_OPTION);
    } catch (IOException | RuntimeException e) {
      task.close();
      throw e;
    }
  }

  /// The name of a file that belongs to the request with `requestIndex`.
  static String getFileName(int requestIndex, String name) {
    return requestIndex + "-" + name;
  }

  boolean isReusable(String requiredClassPath) {
    return classPath.equals(requiredClassPath) && process.isAlive();
  }

  /// Sends `request`, and waits for at most `timeout`.
  ///
  /// @return why the request was not completed, or empty if it was
  Optional<String> executeRequest(Serializable request, Duration timeout)
      throws IOException, InterruptedException {
    task.writeInput(getFileName(++requestIndex, REQUEST_FILE_NAME), request);
    long startNanos = System.nanoTime();
    while (readResult(DONE_FILE_NAME, Boolean.class).isEmpty()) {
      if (process.waitFor(POLL_INTERVAL)) {
        return task.readFailure()
            .or(() -> Optional.of("the probe process exited with code " + process.exitValue()));
      } else if (System.nanoTime() - startNanos > timeout.toNanos()) {
        return Optional.of("the probe process took more than " + timeout.toSeconds() + " s");
      }
    }
    return Optional.empty();
  }

  /// Reads a result of the last request.
  <T> Optional<T> readResult(String name, Class<T> type) throws IOException {
    return task.readResult(getFileName(requestIndex, name), type);
  }

  @Override
  public void close() {
    task.close();
  }
}
