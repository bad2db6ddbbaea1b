package io.stateward.cli.snapshot;

import io.stateward.cli.CommandContext;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Subcommand;
import io.stateward.cli.options.JsonOption;
import io.stateward.cli.options.SettingsOption;
import io.stateward.savepoint.housekeeping.SnapshotListing;
import io.stateward.savepoint.storage.Storage;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/// `stateward ls`.
@Command(name = "ls", description = "List the savepoints and checkpoints below a directory.")
final class LsCommand extends Subcommand {
  @Parameters(paramLabel = "DIR", description = "A path or URI.")
  String directory = "";

  @Mixin JsonOption json = new JsonOption();
  @Mixin SettingsOption settings = new SettingsOption();

  @Override
  protected ExitCode execute(CommandContext context) {
    try (var storage = new Storage(context.environment(), settings.values)) {
      SnapshotListing listing = SnapshotListing.of(directory, storage);
      if (json.enabled) {
        CatalogView.printJson(listing, context.console());
      } else {
        CatalogView.printText(listing, context.console());
      }
      listing.failures().forEach(context.console()::printError);
      return listing.failures().isEmpty() ? ExitCode.OK : ExitCode.FAILED;
    }
  }
}
