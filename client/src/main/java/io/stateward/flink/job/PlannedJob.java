package io.stateward.flink.job;

import java.io.IOException;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;

/// A job that can be inspected before submission.
public interface PlannedJob {
  /// The id that the job will have, in hexadecimal.
  String jobId();

  /// The job's configuration.
  Configuration configuration();

  /// The restore path that the program itself sets, if any.
  Optional<String> findRestorePath();

  /// Writes the plan files and makes the catalog changes that the job's script has deferred. Call
  /// it once the job has passed its checks; a second call does nothing.
  default void applyDeferredChanges() throws JobException, InterruptedException {}

  /// Returns the job's operators, settings and serialized graph.
  JobDescription describeJob() throws IOException, InterruptedException;
}
