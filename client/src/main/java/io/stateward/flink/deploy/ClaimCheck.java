package io.stateward.flink.deploy;

import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.PlannedJob;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Optional;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.core.execution.RecoveryClaimMode;

/// Decides whether a job may claim the snapshot that it restores from.
///
/// Flink treats a claimed snapshot as the job's first checkpoint, and deletes it with the others.
/// If checkpoints are not retained after the job terminates, a cancellation or a failure leaves no
/// copy of the state.
public final class ClaimCheck {
  private static final ExternalizedCheckpointRetention REQUIRED_RETENTION =
      ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION;

  private ClaimCheck() {}

  /// The settings that `job` lacks for a safe restore in `mode` on `target`, joined by "and".
  public static Optional<String> findMissingSettings(
      DeploymentTarget target, PlannedJob job, RecoveryClaimMode mode)
      throws IOException, InterruptedException {
    if (mode == RecoveryClaimMode.NO_CLAIM) {
      return Optional.empty();
    }
    Optional<FlinkClusterClient> session = target.findSessionCluster();
    Configuration settings =
        session.isPresent() ? session.get().fetchConfiguration() : new Configuration();
    ExternalizedCheckpointRetention retention;
    if (job instanceof JobPlan plan) {
      // The retention is compiled into the job, so the cluster's setting has no effect on it.
      settings.addAll(plan.streamGraph().getJobConfiguration());
      retention = plan.streamGraph().getCheckpointConfig().getExternalizedCheckpointRetention();
    } else {
      settings.addAll(job.describeJob().toConfiguration());
      retention = settings.get(CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION);
    }
    var missing = new ArrayList<String>();
    if (settings.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY, "").isBlank()) {
      missing.add(CheckpointingOptions.CHECKPOINTS_DIRECTORY.key());
    }
    if (mode == RecoveryClaimMode.CLAIM && retention != REQUIRED_RETENTION) {
      missing.add(
          CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION.key() + "=" + REQUIRED_RETENTION);
    }
    return missing.isEmpty() ? Optional.empty() : Optional.of(String.join(" and ", missing));
  }
}
