package io.stateward.flink.job;

import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/// Runs a [Program.Body] whose classes are already loaded in this JVM.
record InProcessProgramRunner(String name, Program.Body body, Configuration configuration)
    implements ProgramRunner {
  @Override
  public void run(InterceptingExecutor interceptor, Consumer<String> results)
      throws JobException, InterruptedException {
    try {
      body.run(
          new StreamExecutionEnvironment(
              interceptor, configuration, body.getClass().getClassLoader()));
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception e) {
      throw JobException.withRootCause(name + " failed", e);
    }
  }

  @Override
  public void close() {}
}
