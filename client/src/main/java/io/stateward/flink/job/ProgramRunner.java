package io.stateward.flink.job;

import java.io.Closeable;
import java.util.function.Consumer;

/// Runs a loaded jar, SQL script or [Program.Body].
sealed interface ProgramRunner extends Closeable
    permits InProcessProgramRunner, JarProgramRunner, SqlProgramRunner {
  /// Runs the program, and executes its jobs through `interceptor`.
  ///
  /// @param results receives the lines that a script's queries print
  void run(InterceptingExecutor interceptor, Consumer<String> results)
      throws JobException, InterruptedException;

  /// Whether the program's source text contains more than one job.
  default boolean hasMultipleJobs() {
    return false;
  }
}
