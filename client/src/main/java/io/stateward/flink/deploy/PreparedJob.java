package io.stateward.flink.deploy;

import io.stateward.flink.job.PlannedJob;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;

/// A program's single job, which can be checked and then started on a [DeploymentTarget]. Closing
/// it leaves the job running. Its job id is always new, even if the configuration fixes one.
public interface PreparedJob extends PlannedJob, Closeable {
  /// Submits the job, and returns once its JobManager has accepted it.
  JobController start(SavepointRestoreSettings restore) throws IOException, InterruptedException;

  /// Returns the job once submission has been attempted, even if [#start] then failed.
  Optional<JobController> findSubmittedJob();
}
