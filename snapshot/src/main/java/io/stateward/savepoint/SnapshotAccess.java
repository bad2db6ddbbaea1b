package io.stateward.savepoint;

import io.stateward.common.Internal;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.ReadAccess;
import java.util.List;

/// Limits the permissions of output to those of the snapshot that it is derived from.
@Internal
public final class SnapshotAccess {
  private SnapshotAccess() {}

  /// Returns the most permissive access for output at `destination` that grants no additional user
  /// read access to the data of `snapshot`.
  public static ReadAccess getReadAccess(Snapshot snapshot, Location destination) {
    SnapshotFiles files = snapshot.files();
    List<Location> dataFiles =
        snapshot
            .metadata()
            .streams()
            .flatMap(handle -> files.locate(handle).stream())
            .distinct()
            .toList();
    return files.storage().getReadAccess(files.metadataFile(), dataFiles, destination);
  }
}
