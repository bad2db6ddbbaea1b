package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.EntropyKey;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The path pattern that entropy injection produced for the data files below one base directory.
///
/// ```
/// /flink/_entropy_/app                  configured
/// /flink/app/JOB/chk-N/_metadata        the base directory is /flink/app
/// /flink/x7Qa/app/JOB/chk-N/UUID        head /flink/, length 4, tail /app/
/// /flink/03bZ/app/JOB/shared/UUID
/// ```
///
/// It is inferred from the paths in `_metadata`, so it does not depend on the caller's settings.
///
/// @param head the path before the random characters
/// @param length the number of random characters
/// @param tail the rest of the base directory's path, with a trailing slash
/// @param conclusive whether several random strings were seen. A single one may instead be a real
///   directory, from which the snapshot was copied
record EntropyPattern(Location base, String head, int length, String tail, boolean conclusive) {

  /// Infers the pattern from the `references` of the snapshot in `snapshotDirectory`, if there is
  /// one.
  static Optional<EntropyPattern> inferPattern(
      Location snapshotDirectory, List<FileReference> references) {
    if (!EntropyKey.isSupportedAt(snapshotDirectory)) {
      return Optional.empty();
    }
    Location parent = snapshotDirectory.parent();
    boolean checkpoint = CheckpointFileNames.isCheckpoint(snapshotDirectory);
    Location base =
        checkpoint && CheckpointFileNames.hasJobIdName(parent) ? parent.parent() : parent;
    List<Location> targets =
        checkpoint
            ? List.of(snapshotDirectory, parent.resolve(CheckpointFileNames.SHARED))
            : List.of(snapshotDirectory);
    Set<String> paths =
        references.stream()
            .map(FileReference::directory)
            .map(directory ->
                CheckpointFileNames.isMerged(directory) ? directory.parent() : directory)
            .map(EntropyPattern::getPathWithSlash)
            .collect(Collectors.toSet());
    String basePath = getPathWithSlash(base);
    EntropyPattern best = null;
    int bestMatchCount = 0;
    // The key is usually a whole path segment, but may be any part of one. A wrong offset matches
    // the paths whose random string happens to share a character with the text next to it.
    for (String separator : List.of("/", "")) {
      for (int offset = 1; offset <= basePath.length(); offset++) {
        String head = basePath.substring(0, offset);
        String tail = separator + basePath.substring(offset);
        if (tail.isEmpty() || (!separator.isEmpty() && !head.endsWith("/"))) {
          continue;
        }
        List<String> randomStrings = new ArrayList<>();
        for (Location target : targets) {
          String suffix = tail + getPathWithSlash(target).substring(basePath.length());
          paths.forEach(path -> findBetween(path, head, suffix).ifPresent(randomStrings::add));
        }
        if (randomStrings.size() > bestMatchCount
            && randomStrings.stream().map(String::length).distinct().count() == 1) {
          boolean conclusive = Set.copyOf(randomStrings).size() > 1;
          best =
              new EntropyPattern(base, head, randomStrings.getFirst().length(), tail, conclusive);
          bestMatchCount = randomStrings.size();
        }
      }
    }
    return Optional.ofNullable(best);
  }

  /// Returns `location` without the random characters, or empty if its path does not match. The
  /// caller compares the file systems.
  Optional<Location> removeEntropy(Location location) {
    String path = getPathWithSlash(location);
    int tailOffset = head.length() + length;
    return path.startsWith(head)
            && path.startsWith(tail, tailOffset)
            && isAlphanumeric(path.substring(head.length(), tailOffset))
        ? Optional.of(base.resolve(path.substring(tailOffset + tail.length())))
        : Optional.empty();
  }

  /// Whether `reference` names an exclusive file of the snapshot in `snapshotDirectory`.
  boolean isExclusiveTo(Location snapshotDirectory, FileReference reference) {
    return removeEntropy(reference.directory()).filter(snapshotDirectory::equals).isPresent();
  }

  /// The base directory under each random string that is in the storage. Some may not exist.
  List<Location> listPrefixes(Storage storage) {
    Location parent = base.root().resolve(head.substring(0, head.lastIndexOf('/')));
    String belowPrefix = tail.substring(tail.indexOf('/'));
    return storage.list(parent).stream()
        .filter(entry -> entry.kind() == FileInfo.Kind.DIRECTORY)
        .map(entry -> entry.location().resolve(belowPrefix))
        .filter(prefix -> removeEntropy(prefix).filter(base::equals).isPresent())
        .toList();
  }

  /// Returns the distinct patterns of `snapshots`.
  static Stream<EntropyPattern> streamPatterns(List<SnapshotDirectory> snapshots) {
    return snapshots.stream()
        .filter(snapshot -> snapshot.summary() != null)
        .flatMap(snapshot -> Stream.ofNullable(snapshot.requireSummary().entropy()))
        .distinct();
  }

  private static Optional<String> findBetween(String path, String prefix, String suffix) {
    int end = path.length() - suffix.length();
    return end > prefix.length() && path.startsWith(prefix) && path.endsWith(suffix)
        ? Optional.of(path.substring(prefix.length(), end)).filter(EntropyPattern::isAlphanumeric)
        : Optional.empty();
  }

  private static boolean isAlphanumeric(String text) {
    return text.chars().allMatch(c -> c < 128 && Character.isLetterOrDigit(c));
  }

  private static String getPathWithSlash(Location location) {
    return location.path().equals("/") ? "/" : location.path() + "/";
  }
}
