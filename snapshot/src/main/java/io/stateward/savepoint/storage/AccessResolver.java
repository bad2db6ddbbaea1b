package io.stateward.savepoint.storage;

import io.stateward.savepoint.io.UnreadableSnapshotException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/// Computes the [ReadAccess] for output from the permissions of its sources.
///
/// A user can read a file if its mode allows that and every directory above it can be searched. A
/// directory that also contains the destination restricts the output by itself, and is skipped. If
/// the permissions cannot be read, the result is [ReadAccess#OWNER].
record AccessResolver(Storage storage) {
  ReadAccess resolveAccess(Location primary, Collection<Location> sources, Location destination) {
    try {
      Location primaryFile = storage.canonicalize(primary);
      Map<Location, Set<String>> namesByDirectory = new HashMap<>();
      addFile(primaryFile, namesByDirectory);
      for (Location source : sources) {
        if (!storage.isSameFileSystem(primaryFile, source)) {
          return ReadAccess.OWNER;
        }
        addFile(primaryFile.root().resolve(source.path()), namesByDirectory);
      }
      Set<Location> visited = findAncestorDirectories(destination, primaryFile);
      ReadAccess access = ReadAccess.EVERYONE;
      for (Map.Entry<Location, Set<String>> files : namesByDirectory.entrySet()) {
        access = access.intersect(storage.getEntryAccess(files.getKey(), files.getValue()));
        for (Location next = files.getKey(); visited.add(next); next = next.parent()) {
          access = access.intersect(storage.getSearchAccess(next));
        }
        if (access.equals(ReadAccess.OWNER)) {
          break;
        }
      }
      return access;
    } catch (UnreadableSnapshotException _) {
      return ReadAccess.OWNER;
    }
  }

  private void addFile(Location file, Map<Location, Set<String>> namesByDirectory) {
    Location target = storage.canonicalize(file);
    namesByDirectory.computeIfAbsent(target.parent(), _ -> new HashSet<>()).add(target.name());
  }

  private Set<Location> findAncestorDirectories(Location destination, Location source) {
    Set<Location> directories = new HashSet<>();
    if (storage.isSameFileSystem(source, destination)) {
      Location next = storage.findExistingAncestor(source.root().resolve(destination.path()));
      while (directories.add(next)) {
        next = next.parent();
      }
    }
    return directories;
  }
}
