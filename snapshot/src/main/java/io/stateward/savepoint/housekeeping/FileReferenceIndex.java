package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// Maps each file to a snapshot that references it.
///
/// Flink's file names are random UUIDs, so a reference protects every file with its name,
/// regardless of the directory. Matching by path would lose data in three cases. A file has several
/// paths through links, mounts and authorities. The metadata in a moved job directory contains the
/// old paths. And the checkpoints of a job that claimed a native savepoint reference its files as
/// if they were in the checkpoint directory, because Flink writes relative handles unchanged.
///
/// Copies preserve file names, so there are two exceptions. A reference to a file in the directory
/// of its `_metadata` protects only that file. And a reference does not protect a file if it
/// resolves to a different file in a directory with a different name.
final class FileReferenceIndex {
  private record SnapshotReference(FileReference reference, Location snapshot) {}

  private final DirectoryListingCache listings;
  private final Map<Location, Set<String>> localFileNames = new HashMap<>();
  private final Map<String, List<SnapshotReference>> externalReferencesByName = new HashMap<>();

  FileReferenceIndex(List<SnapshotDirectory> snapshots, DirectoryListingCache listings) {
    this.listings = listings;
    for (SnapshotDirectory snapshot : snapshots) {
      MetadataSummary summary = snapshot.requireSummary();
      localFileNames.put(
          snapshot.directory(),
          summary.localReferences().stream().map(FileReference::name).collect(Collectors.toSet()));
      for (FileReference reference : summary.externalReferences()) {
        List<SnapshotReference> candidates =
            externalReferencesByName.computeIfAbsent(reference.name(), _ -> new ArrayList<>(1));
        if (candidates.stream()
            .noneMatch(
                candidate -> candidate.reference.directory().equals(reference.directory()))) {
          candidates.add(new SnapshotReference(reference, snapshot.directory()));
        }
      }
    }
  }

  /// Returns a snapshot that references `file`, if there is one.
  Optional<Location> findReferrer(FileInfo file) {
    Location directory = file.location().parent();
    String name = file.location().name();
    if (localFileNames.getOrDefault(directory, Set.of()).contains(name)) {
      return Optional.of(directory);
    }
    return externalReferencesByName.getOrDefault(name, List.of()).stream()
        .filter(candidate -> !resolvesToOtherFile(candidate, directory))
        .map(SnapshotReference::snapshot)
        .findFirst();
  }

  /// Returns a snapshot that references any of `files`, if there is one.
  Optional<Location> findReferrerOfAny(List<FileInfo> files) {
    return files.stream().flatMap(file -> findReferrer(file).stream()).findFirst();
  }

  private boolean resolvesToOtherFile(SnapshotReference candidate, Location directory) {
    return !candidate.reference.directory().name().equals(directory.name())
        && !candidate.snapshot.equals(directory)
        && listings
            .findEntry(candidate.reference)
            .filter(entry -> entry.kind() == FileInfo.Kind.FILE)
            .map(entry -> entry.location().parent())
            .filter(other ->
                !other.name().equals(directory.name()) && !isSameLocalDirectory(other, directory))
            .isPresent();
  }

  private static boolean isSameLocalDirectory(Location one, Location other) {
    try {
      return one.isLocal()
          && other.isLocal()
          && Files.isSameFile(Path.of(one.path()), Path.of(other.path()));
    } catch (IOException _) {
      return true;
    }
  }
}
