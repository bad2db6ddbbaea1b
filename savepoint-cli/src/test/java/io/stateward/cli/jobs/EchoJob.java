package io.stateward.cli.jobs;

import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/// Prints its arguments through a job. `throw-in-main` and `throw-in-job` inject failures, and
/// `swallow` ignores the exception of `execute()`.
public final class EchoJob {
  private EchoJob() {}

  public static void main(String[] args) throws Exception {
    if (List.of(args).contains("throw-in-main")) {
      throw new IllegalStateException("no broker is configured");
    }
    var environment = StreamExecutionEnvironment.getExecutionEnvironment();
    environment
        .fromData(args)
        .map(
            argument -> {
              if (argument.equals("throw-in-job")) {
                throw new ArithmeticException("bad record");
              }
              return "got " + argument;
            },
            Types.STRING)
        .slotSharingGroup("another")
        .print();
    try {
      environment.execute();
    } catch (Exception e) {
      if (!List.of(args).contains("swallow")) {
        throw e;
      }
    }
  }
}
