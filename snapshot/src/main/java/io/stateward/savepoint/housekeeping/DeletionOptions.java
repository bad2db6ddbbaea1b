package io.stateward.savepoint.housekeeping;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/// Specifies where to search for references from outside the directory of a deletion.
///
/// @param checkpointDirectories the jobs' checkpoint directories, which are scanned for references.
///   If there is none, a savepoint that may have been claimed is retained
/// @param aliases other names of the file system, such as `hdfs://old-namenode:8020`
/// @param runningJobs called each time that a plan is created
public record DeletionOptions(
    List<String> checkpointDirectories,
    List<String> aliases,
    Supplier<List<JobRecoverySnapshots>> runningJobs) {

  /// No running jobs, aliases or checkpoint directories.
  public static final DeletionOptions NONE = new DeletionOptions(List.of(), List.of(), List::of);

  /// The default minimum age of a file to delete.
  public static final Duration MINIMUM_AGE = Duration.ofDays(3);
}
