package io.stateward.savepoint.check;

import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.JobStateResolver;
import io.stateward.savepoint.housekeeping.DeletionOptions;
import io.stateward.savepoint.housekeeping.JobRecoverySnapshots;
import io.stateward.savepoint.io.DeletionRejectedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;

/// Creates [DeletionOptions] that retain the files that a Flink deployment still references.
public final class SafeDeletionOptions {
  /// Supplies the deployment target each time that a deletion plan is created.
  @FunctionalInterface
  public interface TargetSupplier {
    DeploymentTarget get() throws IOException;
  }

  private SafeDeletionOptions() {}

  /// Returns options that search `execution.checkpointing.dir` for references and retain the
  /// recovery snapshots of the jobs on the target and on the user's embedded clusters.
  ///
  /// Creating a plan with them throws [DeletionRejectedException] if those snapshots cannot be
  /// determined, and [CancellationException] if the thread is interrupted.
  ///
  /// @param environment locates the embedded clusters
  /// @param searchDirectories additional checkpoint directories to search for references
  /// @param aliases other names of the file system, such as `hdfs://old-namenode:8020`
  /// @throws IllegalArgumentException if a directory is blank
  public static DeletionOptions of(
      TargetSupplier target,
      Configuration configuration,
      Map<String, String> environment,
      List<String> searchDirectories,
      List<String> aliases) {
    List<String> directories = new ArrayList<>(searchDirectories);
    configuration
        .getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY)
        .ifPresent(directories::add);
    if (directories.stream().anyMatch(String::isBlank)) {
      throw new IllegalArgumentException(
          "searchDirectories or execution.checkpointing.dir must not be blank");
    }
    return new DeletionOptions(
        directories, aliases, () -> resolveRecoverySnapshots(target, environment));
  }

  private static List<JobRecoverySnapshots> resolveRecoverySnapshots(
      TargetSupplier target, Map<String, String> environment) {
    try {
      return JobRecoverySnapshots.of(
          JobStateResolver.resolveRecoveryPoints(target.get(), environment));
    } catch (IOException e) {
      var rejection =
          new DeletionRejectedException(
              "Nothing is deleted, because the snapshots in use cannot be determined: "
                  + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
                  + "\nRetry when every job is running or has ended.");
      rejection.addSuppressed(e);
      throw rejection;
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
  }
}
