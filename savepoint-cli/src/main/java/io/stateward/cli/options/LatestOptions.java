package io.stateward.cli.options;

import io.stateward.cli.CommandException;
import io.stateward.cli.ExitCode;
import io.stateward.cli.output.CommandConsole;
import io.stateward.savepoint.check.LatestSnapshotFinder;
import io.stateward.savepoint.housekeeping.SnapshotListing;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The picocli mixin for the options that select a snapshot in a directory.
public final class LatestOptions {
  @Option(
      names = "--latest",
      description = "SNAPSHOT is a directory: use the newest complete snapshot under it.")
  public boolean enabled;

  @Option(
      names = "--of-job",
      paramLabel = "JOB_ID",
      description = "With --latest, consider only the snapshots of this job.")
  @Nullable String jobId;

  /// Returns the newest complete snapshot under `path` with `--latest`, and otherwise `path`
  /// itself.
  public String resolveSnapshotPath(String path, Storage storage, CommandConsole console)
      throws IOException {
    if (path.isBlank()) {
      throw CommandException.newUsageError("the snapshot path must not be blank");
    }
    if (jobId != null && !(enabled && jobId.matches("\\p{XDigit}{6,32}"))) {
      throw CommandException.newUsageError(
          "--of-job requires --latest and a job id of 6 to 32 hex digits.");
    }
    if (!enabled) {
      return path;
    }
    try {
      LatestSnapshotFinder latest = LatestSnapshotFinder.findUnder(path, jobId, storage);
      for (SnapshotListing.Entry newer : latest.skippedSnapshots()) {
        console.printWarning(newer.path() + " is newer, but " + newer.problem());
      }
      console.printNote("The newest complete snapshot is " + latest.snapshot());
      return latest.snapshot().uri();
    } catch (LatestSnapshotFinder.UnrelatedSnapshotsException e) {
      throw new CommandException(ExitCode.NO, String.valueOf(e.getMessage()));
    }
  }
}
