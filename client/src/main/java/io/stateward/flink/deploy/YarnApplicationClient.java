package io.stateward.flink.deploy;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/// The YARN operations that [YarnTarget] needs. This package does not depend on Hadoop.
public interface YarnApplicationClient {
  /// Whether an application is a session or a per-job cluster.
  enum ApplicationType {
    /// Accepts any job, and runs until it is stopped.
    SESSION,
    /// Runs one job, and shuts down once that job has terminated and no [Lease] is held.
    JOB
  }

  /// An application that has not ended.
  ///
  /// @param address its JobManager's `HOST:PORT`; empty while that is being started
  record Application(String id, String name, ApplicationType type, Optional<String> address) {}

  /// Lists the current user's active Flink applications.
  List<Application> listApplications() throws IOException;

  /// Returns the application `id`. Throws if it has terminated.
  Application getApplication(String id) throws IOException;

  /// Starts Flink, and waits until its JobManager runs.
  ///
  /// @param name the application name, unless `yarn.application.name` is set
  Application startApplication(String name, ApplicationType type)
      throws IOException, InterruptedException;

  /// Whether an application has ended and released its containers.
  boolean hasEnded(String id) throws IOException;
}
