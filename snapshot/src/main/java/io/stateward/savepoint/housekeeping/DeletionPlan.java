package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import java.util.List;
import java.util.stream.Stream;

/// The files that a [DeletionOperation] deletes, and those that it retains.
///
/// @param snapshots the decision for each snapshot that was considered
/// @param metadataFiles the `_metadata` of each snapshot to delete, or its tombstone
/// @param dataFiles all other files to delete
/// @param directories the directories to delete if they are empty afterwards
/// @param retainedFiles files that have no known reference, but are retained
public record DeletionPlan(
    Location directory,
    List<Decision> snapshots,
    List<FileInfo> metadataFiles,
    List<FileInfo> dataFiles,
    List<Location> directories,
    List<RetainedFiles> retainedFiles) {

  /// Whether a snapshot is deleted, and the reason.
  public record Decision(SnapshotListing.Entry snapshot, boolean deleted, String reason) {}

  /// The count and total size of the files that are retained for one reason.
  public record RetainedFiles(String reason, long fileCount, long bytes) {}

  /// Returns all files to delete.
  public List<FileInfo> getAllFiles() {
    return Stream.concat(metadataFiles.stream(), dataFiles.stream()).toList();
  }

  /// Returns the total size of the files to delete, before replication.
  public long getTotalBytes() {
    return getAllFiles().stream().mapToLong(FileInfo::size).sum();
  }

  DeletionPlan withDataFiles(List<FileInfo> replacements) {
    return new DeletionPlan(
        directory, snapshots, metadataFiles, replacements, directories, retainedFiles);
  }
}
