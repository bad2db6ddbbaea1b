package io.stateward.flink.job;

import java.io.IOException;
import org.apache.flink.core.execution.JobClient;

/// Receives each job that a [Program] executes.
@FunctionalInterface
public interface JobPlanHandler {
  /// Starts the job. Its exceptions propagate from [Program#run] unchanged.
  JobClient submit(JobPlan plan) throws IOException, InterruptedException;
}
