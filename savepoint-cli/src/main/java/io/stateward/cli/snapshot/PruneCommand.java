package io.stateward.cli.snapshot;

import io.stateward.cli.CommandContext;
import io.stateward.cli.CommandException;
import io.stateward.savepoint.housekeeping.DeletionOperation;
import io.stateward.savepoint.housekeeping.ExpireSnapshots;
import io.stateward.savepoint.housekeeping.RetentionPolicy;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// `stateward prune`.
@Command(name = "prune", description = "Delete each job's old snapshots, by count and age.")
final class PruneCommand extends CleanupCommand {
  @Option(
      names = "--keep-last",
      paramLabel = "N",
      description =
          "Keep each job's N newest complete checkpoints, and its N newest complete savepoints.")
  @Nullable Integer keepLast;

  @Option(
      names = "--keep-within",
      paramLabel = "DURATION",
      description = "Keep the snapshots that are newer than this duration.")
  @Nullable Duration keepWithin;

  @Override
  DeletionOperation planDeletion(CommandContext context, Instant now, Storage storage)
      throws IOException {
    if (keepLast == null && keepWithin == null) {
      throw CommandException.newUsageError(
          "a retention policy is required: specify --keep-last, --keep-within or both");
    }
    if (keepLast != null && keepLast < 0) {
      throw CommandException.newUsageError("--keep-last cannot be negative");
    }
    var retention =
        new RetentionPolicy(
            Objects.requireNonNullElse(keepLast, 1),
            keepWithin == null ? null : now.minus(keepWithin),
            now.minus(olderThan));
    return ExpireSnapshots.plan(
        directory, retention, safetyOptions.createDeletionOptions(context, target), storage);
  }
}
