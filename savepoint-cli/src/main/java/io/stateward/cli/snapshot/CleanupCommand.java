package io.stateward.cli.snapshot;

import io.stateward.cli.CommandContext;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Subcommand;
import io.stateward.cli.options.DeletionSafetyOptions;
import io.stateward.cli.options.JsonOption;
import io.stateward.cli.options.TargetOptions;
import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.ProgressUnit;
import io.stateward.savepoint.housekeeping.DeletionOperation;
import io.stateward.savepoint.housekeeping.DeletionOptions;
import io.stateward.savepoint.housekeeping.DeletionPlan;
import io.stateward.savepoint.io.ProgressScope;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// The base class of `prune` and `gc`, which print a deletion plan and apply it with `--yes`.
abstract class CleanupCommand extends Subcommand {
  @Parameters(
      paramLabel = "DIR",
      description =
          "A job's checkpoint directory, a parent of such directories, or a savepoint directory.")
  String directory = "";

  @Option(
      names = "--older-than",
      paramLabel = "DURATION",
      description = "The minimum age of a file or snapshot to delete. Default: 3d.")
  Duration olderThan = DeletionOptions.MINIMUM_AGE;

  @Option(names = "--yes", description = "Apply the plan. Without this option, it is only printed.")
  boolean confirmed;

  @Mixin DeletionSafetyOptions safetyOptions = new DeletionSafetyOptions();
  @Mixin TargetOptions target = new TargetOptions();
  @Mixin JsonOption json = new JsonOption();

  abstract DeletionOperation planDeletion(CommandContext context, Instant now, Storage storage)
      throws IOException;

  @Override
  protected final ExitCode execute(CommandContext context) throws IOException {
    CommandConsole console = context.console();
    try (Storage storage = target.openStorage(context)) {
      DeletionOperation cleanup = planDeletion(context, Instant.now(), storage);
      DeletionPlan plan = cleanup.plan();
      if (confirmed) {
        try (ProgressScope progress = console.startProgress("Deleting", ProgressUnit.ITEMS)) {
          plan = cleanup.apply(safetyOptions.skipTrash, progress);
        }
      }
      var view = new CleanupView(plan, confirmed, !safetyOptions.skipTrash && cleanup.hasTrash());
      if (json.enabled) {
        view.printJson(console);
      } else {
        view.printText(console);
      }
    }
    return ExitCode.OK;
  }
}
