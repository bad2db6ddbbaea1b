package io.stateward.cli.options;

import io.stateward.cli.CommandContext;
import io.stateward.cli.CommandException;
import io.stateward.cli.ExitCode;
import io.stateward.savepoint.check.SafeDeletionOptions;
import io.stateward.savepoint.housekeeping.DeletionOptions;
import io.stateward.savepoint.housekeeping.JobRecoverySnapshots;
import io.stateward.savepoint.io.DeletionRejectedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.apache.flink.configuration.Configuration;
import picocli.CommandLine.Option;

/// The flags of every command that deletes, as a picocli mixin.
public final class DeletionSafetyOptions {
  @Option(
      names = "--search",
      paramLabel = "DIR",
      description = "An additional directory to search for checkpoints that reference the files.")
  List<String> searchDirectories = new ArrayList<>();

  @Option(
      names = "--alias",
      paramLabel = "URI",
      description = "Another name of the file system, such as hdfs://old-namenode:8020.")
  List<String> aliases = new ArrayList<>();

  @Option(
      names = "--skip-trash",
      description = "On HDFS, delete permanently instead of moving to the trash.")
  public boolean skipTrash;

  public DeletionOptions createDeletionOptions(CommandContext context, TargetOptions target)
      throws IOException {
    Configuration configuration = target.loadConfiguration(context);
    DeletionOptions options;
    try {
      options =
          SafeDeletionOptions.of(
              () -> target.resolveTarget(context),
              configuration,
              context.environment(),
              searchDirectories,
              aliases);
    } catch (IllegalArgumentException _) {
      throw CommandException.newUsageError(
          "--search or execution.checkpointing.dir must not be blank");
    }
    return new DeletionOptions(
        options.checkpointDirectories(), options.aliases(), () -> getRunningJobs(options));
  }

  /// Reports a failed job lookup with [ExitCode#FAILED] and the flags that select the cluster.
  private static List<JobRecoverySnapshots> getRunningJobs(DeletionOptions options) {
    try {
      return options.runningJobs().get();
    } catch (DeletionRejectedException e) {
      throw new CommandException(
          ExitCode.FAILED,
          e.getMessage() + " Use -m to select the cluster, or -t local if there is no cluster.");
    } catch (CancellationException _) {
      throw new CommandException(ExitCode.FAILED, "interrupted");
    }
  }
}
