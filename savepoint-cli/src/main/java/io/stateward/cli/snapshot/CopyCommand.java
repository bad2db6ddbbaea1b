package io.stateward.cli.snapshot;

import io.stateward.cli.CommandContext;
import io.stateward.cli.CommandException;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Subcommand;
import io.stateward.cli.options.JsonOption;
import io.stateward.cli.options.SettingsOption;
import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.ProgressUnit;
import io.stateward.cli.output.TextFormat;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.housekeeping.CopySnapshot;
import io.stateward.savepoint.housekeeping.PrefixMapping;
import io.stateward.savepoint.io.ProgressScope;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// `stateward copy`.
@Command(
    name = "copy",
    description = "Make a self-contained, movable copy of a savepoint or checkpoint.")
final class CopyCommand extends Subcommand {
  private static final int MAX_THREADS = 256;

  @Parameters(
      index = "0",
      paramLabel = "SNAPSHOT",
      description = "A savepoint or checkpoint: its directory or its _metadata.")
  String snapshotPath = "";

  @Parameters(
      index = "1",
      paramLabel = "OUT",
      description = "The copy's directory: new, empty, or that of an interrupted copy.")
  String out = "";

  @Option(
      names = {"--old-prefix", "--from"},
      paramLabel = "OLD",
      description = "The path prefix recorded in _metadata, if the files were moved.")
  @Nullable String oldPrefix;

  @Option(
      names = {"--new-prefix", "--to"},
      paramLabel = "NEW",
      description = "The current path prefix of those files.")
  @Nullable String newPrefix;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "The number of files to copy concurrently. Default: ${DEFAULT-VALUE}.")
  int threads = CopySnapshot.THREADS;

  @Mixin JsonOption json = new JsonOption();
  @Mixin SettingsOption settings = new SettingsOption();

  @Override
  protected ExitCode execute(CommandContext context) {
    if ((oldPrefix == null) != (newPrefix == null)) {
      throw CommandException.newUsageError("--old-prefix and --new-prefix must be used together");
    }
    if (threads < 1 || threads > MAX_THREADS) {
      throw CommandException.newUsageError(
          "--threads must be from 1 to " + MAX_THREADS + ", not " + threads);
    }
    if (out.isBlank()) {
      throw CommandException.newUsageError("OUT must not be blank");
    }
    PrefixMapping prefixMapping =
        oldPrefix == null || newPrefix == null
            ? null
            : new PrefixMapping(oldPrefix, Location.parse(newPrefix));
    CommandConsole console = context.console();
    try (var storage = new Storage(context.environment(), settings.values)) {
      CopySnapshot copy = CopySnapshot.plan(Snapshot.open(snapshotPath, storage), prefixMapping);
      CopySnapshot.Result result;
      try (ProgressScope progress = console.startProgress("Copying", ProgressUnit.BYTES)) {
        result = copy.write(Location.parse(out), threads, progress);
      }
      printResult(result, console);
    }
    return ExitCode.OK;
  }

  private void printResult(CopySnapshot.Result result, CommandConsole console) {
    if (json.enabled) {
      JsonOutput.printDocument(
          console,
          document ->
              document
                  .writeStringProperty("path", result.directory().toString())
                  .writeNumberProperty("files", result.fileCount())
                  .writeNumberProperty("bytes", result.bytes())
                  .writeNumberProperty("resumedFiles", result.resumedFileCount()));
      return;
    }
    console.println(
        "Copied and verified %s, %s. Path: %s"
            .formatted(
                TextFormat.formatCount(result.fileCount(), "file"),
                TextFormat.formatBytes(result.bytes()),
                result.directory()));
    if (result.resumedFileCount() > 0) {
      console.printNote(
          "An earlier run had copied "
              + TextFormat.formatCount(result.resumedFileCount(), "file")
              + ".");
    }
  }
}
