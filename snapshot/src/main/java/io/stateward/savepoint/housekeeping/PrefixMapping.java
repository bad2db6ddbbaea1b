package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.storage.Location;
import java.util.Optional;

/// Maps the paths that are stored in `_metadata` to the current location of moved files.
///
/// @param from the old prefix. Without a scheme it matches on any file system
public record PrefixMapping(String from, Location to) {
  /// Returns the new location of `directory`, if it is at or below the old prefix.
  Optional<Location> mapDirectory(Location directory) {
    Location oldPrefix = Location.parse(from);
    boolean sameFileSystem =
        from.startsWith("/")
            || (oldPrefix.scheme().equals(directory.scheme())
                && (oldPrefix.authority().isEmpty()
                    || directory.authority().isEmpty()
                    || oldPrefix.authority().equalsIgnoreCase(directory.authority())));
    Location normalized = oldPrefix.root().resolve(directory.path());
    return sameFileSystem && (normalized.equals(oldPrefix) || normalized.isInside(oldPrefix))
        ? Optional.of(to.resolve(normalized.path().substring(oldPrefix.path().length())))
        : Optional.empty();
  }
}
