package io.stateward.savepoint;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.List;
import java.util.Optional;

/// A move of a checkpoint's files: `_metadata` names them below `oldPrefix`, and they are below
/// `newPrefix`.
@Internal
public record Relocation(Location oldPrefix, Location newPrefix) {
  /// Searches for `missingFile` where it would be if its job directory or its checkpoint directory
  /// had been moved.
  public static Optional<Relocation> find(
      Location missingFile, Location snapshotDirectory, Storage storage) {
    Location parent = missingFile.parent();
    Location jobDirectory = snapshotDirectory.parent();
    List<Relocation> candidates =
        List.of(
            new Relocation(parent.parent(), jobDirectory),
            // A merged file is in a subdirectory of `shared`.
            new Relocation(parent.parent().parent(), jobDirectory),
            new Relocation(parent, snapshotDirectory));
    return candidates.stream()
        .filter(candidate -> !candidate.oldPrefix.equals(candidate.newPrefix))
        .filter(candidate -> exists(candidate.relocate(missingFile), storage))
        .findFirst();
  }

  private Location relocate(Location file) {
    return newPrefix.resolve(file.path().substring(oldPrefix.path().length()));
  }

  /// The caller is reporting another failure, which a failed search must not replace.
  private static boolean exists(Location file, Storage storage) {
    try {
      return storage.stat(file).isPresent();
    } catch (SnapshotException _) {
      return false;
    }
  }
}
