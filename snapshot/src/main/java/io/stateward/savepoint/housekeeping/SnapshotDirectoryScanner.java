package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/// Scans a directory tree for job directories and snapshots. It lists each directory except
/// `shared` and `taskowned`, and reads each `_metadata`.
///
/// A running job deletes a checkpoint as soon as the next one is complete, so a single pass can
/// miss both and find no references. Checkpoints are therefore read in ascending id order: if one
/// has been deleted, its successor was already complete, and is either later in the listing or
/// newer than the listing. The job directory is then listed again until it has no new checkpoint.
/// The highest id is not necessarily the latest checkpoint: it may precede a rollback.
final class SnapshotDirectoryScanner {
  /// The depth that means unlimited.
  static final int UNLIMITED_DEPTH = Integer.MAX_VALUE;

  /// The number of concurrent requests, whose duration is mostly NameNode latency.
  static final int THREADS = 8;

  private static final int MAX_LISTINGS = 20;

  /// A canonical directory, and how many levels to descend. `chk-N` and `mapped-*` do not count as
  /// a level.
  record Root(Location directory, int depth) {}

  private final Storage storage;
  private final boolean followLinks;
  private final FileReference.Pool pool = new FileReference.Pool();
  private final Map<Location, SnapshotDirectory> snapshotsByDirectory = new ConcurrentHashMap<>();
  private final Map<Location, List<Location>> sharedDirectoriesByJob = new ConcurrentHashMap<>();
  private final List<String> failures = Collections.synchronizedList(new ArrayList<>());

  /// @param followLinks whether to follow links, which is safe in a scan for references because it
  ///   can only retain more files
  SnapshotDirectoryScanner(Storage storage, List<Root> roots, boolean followLinks) {
    this.storage = storage;
    this.followLinks = followLinks;
    Map<Location, Integer> visited = new HashMap<>();
    for (List<Root> level = roots; !level.isEmpty(); ) {
      List<Root> unvisited = new ArrayList<>();
      for (Root root : level) {
        if (root.depth() > visited.getOrDefault(root.directory(), -1)) {
          visited.put(root.directory(), root.depth());
          unvisited.add(root);
        }
      }
      List<Root> next = new ArrayList<>();
      OrderedExecutor.executeInOrder(unvisited, THREADS, this::visitDirectory, next::addAll);
      level = next;
    }
  }

  /// Returns the snapshot directories, sorted by URI.
  List<SnapshotDirectory> getSnapshotDirectories() {
    return snapshotsByDirectory.values().stream()
        .sorted(Comparator.comparing(snapshot -> snapshot.directory().uri()))
        .toList();
  }

  /// Whether a `_metadata` or a tombstone was found at or below `directory`.
  boolean hasMetadataIn(Location directory) {
    return snapshotsByDirectory.values().stream()
        .filter(snapshot -> snapshot.metadata() != null)
        .map(SnapshotDirectory::directory)
        .anyMatch(found -> found.equals(directory) || found.isInside(directory));
  }

  boolean isInJobDirectory(SnapshotDirectory snapshot) {
    return CheckpointFileNames.isCheckpoint(snapshot.directory())
        && isJobDirectory(snapshot.directory().parent());
  }

  boolean isJobDirectory(Location directory) {
    return sharedDirectoriesByJob.containsKey(directory);
  }

  /// The `shared` directories of the jobs, except those that are links.
  List<Location> getSharedDirectories() {
    return sharedDirectoriesByJob.values().stream()
        .flatMap(List::stream)
        .sorted(Comparator.comparing(Location::uri))
        .toList();
  }

  /// Returns the error messages for the directories that could not be scanned.
  List<String> getFailures() {
    return failures.stream().sorted().toList();
  }

  private List<Root> visitDirectory(Root root) {
    Location directory = root.directory();
    List<Root> next = new ArrayList<>();
    try {
      List<FileInfo> entries = readDirectory(directory);
      boolean job = CheckpointFileNames.isJobDirectory(directory, entries);
      if (job) {
        Location shared = directory.resolve(CheckpointFileNames.SHARED);
        sharedDirectoriesByJob.put(
            directory, filterDirectories(entries).filter(shared::equals).toList());
      }
      readCheckpoints(directory, entries, job);
      for (FileInfo entry : entries) {
        Location child = entry.location();
        boolean checkpoint = CheckpointFileNames.isCheckpoint(child);
        if (entry.kind() == FileInfo.Kind.DIRECTORY && CheckpointFileNames.isMapped(child)) {
          next.add(new Root(child, 0));
        }
        if ((root.depth() == 0 && !checkpoint)
            || CheckpointFileNames.isHdfsTrashOrSnapshot(child)
            || (job && CheckpointFileNames.isSharedOrTaskOwned(child))) {
          continue;
        }
        if (entry.kind() == FileInfo.Kind.DIRECTORY && !checkpoint) {
          next.add(
              new Root(
                  child, root.depth() == UNLIMITED_DEPTH ? UNLIMITED_DEPTH : root.depth() - 1));
        } else if (entry.kind() == FileInfo.Kind.LINK && followLinks && isDirectory(child)) {
          // A link can point anywhere, so its target is scanned only to the depth of job
          // directories.
          next.add(new Root(storage.canonicalize(child), Math.clamp(root.depth() - 1L, 0, 1)));
        }
      }
    } catch (SnapshotException e) {
      failures.add(String.valueOf(e.getMessage()));
    }
    return next;
  }

  private void readCheckpoints(Location directory, List<FileInfo> listed, boolean job) {
    Set<Location> seen = new HashSet<>();
    List<FileInfo> entries = listed;
    for (int listingCount = 1; listingCount <= MAX_LISTINGS; listingCount++) {
      List<Location> newCheckpoints =
          filterDirectories(entries)
              .filter(child -> CheckpointFileNames.isCheckpoint(child) && !seen.contains(child))
              .sorted(
                  Comparator.comparingLong(
                      child -> CheckpointFileNames.parseCheckpointId(child).orElseThrow()))
              .toList();
      seen.addAll(newCheckpoints);
      newCheckpoints.forEach(this::readCheckpoint);
      boolean stable =
          listingCount == 1
              ? !newCheckpoints.isEmpty() && newCheckpoints.stream().allMatch(this::isSnapshot)
              : newCheckpoints.isEmpty() || newCheckpoints.stream().anyMatch(this::isSnapshot);
      if (stable || (!job && seen.isEmpty())) {
        return;
      }
      entries = listDirectory(directory).orElse(List.of());
    }
    failures.add("The checkpoints in " + directory + " change faster than they can be read");
  }

  private void readCheckpoint(Location directory) {
    try {
      readDirectory(directory);
    } catch (SnapshotException e) {
      failures.add(String.valueOf(e.getMessage()));
    }
  }

  /// Lists a directory, and reads the snapshot in it if there is one.
  private List<FileInfo> readDirectory(Location directory) {
    Optional<List<FileInfo>> entries = listDirectory(directory);
    entries
        .flatMap(listed -> SnapshotDirectory.readSnapshot(storage, directory, listed, pool))
        .ifPresent(snapshot -> snapshotsByDirectory.put(directory, snapshot));
    return entries.orElse(List.of());
  }

  private Optional<List<FileInfo>> listDirectory(Location directory) {
    Optional<List<FileInfo>> entries =
        DirectoryListingCache.callIfExists(() -> storage.list(directory));
    // Java cannot open a path whose name it could not decode.
    if (entries.isEmpty() && directory.name().indexOf(0xfffd) >= 0) {
      failures.add("Cannot list " + directory + ": its name is not valid text");
    }
    return entries;
  }

  private boolean isSnapshot(Location directory) {
    SnapshotDirectory snapshot = snapshotsByDirectory.get(directory);
    return snapshot != null && snapshot.isSnapshot();
  }

  private boolean isDirectory(Location link) {
    return storage.stat(link).filter(it -> it.kind() == FileInfo.Kind.DIRECTORY).isPresent();
  }

  private static Stream<Location> filterDirectories(List<FileInfo> entries) {
    return entries.stream()
        .filter(entry -> entry.kind() == FileInfo.Kind.DIRECTORY)
        .map(FileInfo::location);
  }
}
