package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.Location;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/// A byte range of a file that a `_metadata` references.
///
/// @param directory the directory as stored in `_metadata`
/// @param isEntireFile whether the range is the entire file, and not a segment of a merged file
record FileReference(Location directory, String name, long start, long size, boolean isEntireFile) {
  Location getLocation() {
    return directory.resolve(name);
  }

  FileReference withDirectory(Location other) {
    return new FileReference(other, name, start, size, isEntireFile);
  }

  /// Creates and interns references, because a job's checkpoints mostly reference the same files.
  /// It is thread-safe.
  static final class Pool {
    private final Map<String, Location> directories = new ConcurrentHashMap<>();
    private final Map<FileReference, FileReference> references = new ConcurrentHashMap<>();

    /// Returns the reference for `handle` of the snapshot in `snapshotDirectory`, or empty if it
    /// has no file.
    Optional<FileReference> internReference(StreamHandle handle, Location snapshotDirectory) {
      return switch (handle) {
        case StreamHandle.Absolute(String path, long size) -> internReference(path, 0, size, true);
        case StreamHandle.Relative(String path, long size) ->
            internReference(snapshotDirectory.resolve(path).uri(), 0, size, true);
        case StreamHandle.Segment segment ->
            internReference(segment.path(), segment.start(), segment.size(), false);
        case StreamHandle.Indexed indexed -> internReference(indexed.stream(), snapshotDirectory);
        case StreamHandle.Inline _, StreamHandle.Empty _ -> Optional.empty();
      };
    }

    private Optional<FileReference> internReference(
        String path, long start, long size, boolean entireFile) {
      int name = path.lastIndexOf('/') + 1;
      Location directory = directories.computeIfAbsent(path.substring(0, name), Location::parse);
      var reference = new FileReference(directory, path.substring(name), start, size, entireFile);
      return Optional.of(references.computeIfAbsent(reference, Function.identity()));
    }
  }
}
