package io.stateward.savepoint.dump;

import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import io.stateward.temporary.TemporaryName;

/// Hidden files and directories in the output's parent directory, on any file system, that hold the
/// output until it is complete.
final class StagingFiles {
  private StagingFiles() {}

  /// Returns a new location in `directory`, and deletes staging files of terminated processes.
  static Location allocate(Storage storage, Location directory) {
    // On local disk, the output's TemporaryDirectory in the same directory has already done so.
    if (!directory.isLocal()) {
      deleteAbandoned(storage, directory);
    }
    return directory.resolve(TemporaryName.generate());
  }

  private static void deleteAbandoned(Storage storage, Location directory) {
    try {
      for (FileInfo entry : storage.list(directory)) {
        if (TemporaryName.isAbandoned(entry.location().name())) {
          deleteRecursively(storage, entry);
        }
      }
    } catch (SnapshotException _) {
      // The directory is new or not listable, or another process is deleting the same files.
    }
  }

  private static void deleteRecursively(Storage storage, FileInfo entry) {
    if (entry.kind() == FileInfo.Kind.DIRECTORY) {
      storage.list(entry.location()).forEach(child -> deleteRecursively(storage, child));
    }
    storage.delete(entry.location());
  }
}
