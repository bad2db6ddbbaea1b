package io.stateward.cli.snapshot;

import io.stateward.cli.CommandContext;
import io.stateward.savepoint.housekeeping.DeleteOrphanFiles;
import io.stateward.savepoint.housekeeping.DeletionOperation;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import picocli.CommandLine.Command;

/// `stateward gc`.
@Command(name = "gc", description = "Delete the checkpoint files that no snapshot refers to.")
final class GcCommand extends CleanupCommand {
  @Override
  DeletionOperation planDeletion(CommandContext context, Instant now, Storage storage)
      throws IOException {
    return DeleteOrphanFiles.plan(
        directory,
        now.minus(olderThan),
        safetyOptions.createDeletionOptions(context, target),
        storage);
  }
}
