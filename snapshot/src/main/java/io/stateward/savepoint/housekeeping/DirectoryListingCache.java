package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.EntropyKey;
import io.stateward.savepoint.io.MissingFileException;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/// Resolves file references with one listing for each directory, instead of one request for each
/// file.
final class DirectoryListingCache {
  private final Storage storage;
  private final Location baseLocation;
  private final Set<Location> aliases;
  private final Map<Location, Map<String, FileInfo>> directories = new HashMap<>();

  /// @param baseLocation a location on the file system that most references point to
  /// @param aliases the root locations of other names of that file system
  DirectoryListingCache(Storage storage, Location baseLocation, Set<Location> aliases) {
    this.storage = storage;
    this.baseLocation = baseLocation;
    this.aliases = aliases;
  }

  /// Returns the result of `call`, or empty if it fails because a file does not exist.
  static <T> Optional<T> callIfExists(Supplier<T> call) {
    try {
      return Optional.of(call.get());
    } catch (MissingFileException _) {
      return Optional.empty();
    }
  }

  /// Returns the canonical location of the directory `name`, and throws if it is not a directory.
  static Location requireDirectory(Storage storage, String name) {
    if (name.isBlank()) {
      throw new UnreadableSnapshotException("The directory path is empty.");
    }
    Location directory = resolveDirectory(storage, name);
    FileInfo info =
        storage
            .stat(directory)
            .orElseThrow(() -> new MissingFileException(directory + " does not exist."));
    if (info.kind() != FileInfo.Kind.DIRECTORY) {
      throw new UnreadableSnapshotException(directory + " is not a directory.");
    }
    return storage.canonicalize(directory);
  }

  /// Returns the directory with the `_metadata` files for the path `name`, which may contain the
  /// entropy key. If the key is not configured and the literal path contains `_metadata` files, it
  /// was used without entropy injection.
  static Location resolveDirectory(Storage storage, String name) {
    Location literal = Location.parse(name);
    return EntropyKey.removeFrom(literal, storage)
        .filter(withoutKey -> storage.stat(withoutKey).isPresent())
        .filter(_ ->
            EntropyKey.isConfigured(storage)
                || !new SnapshotDirectoryScanner(
                        storage,
                        List.of(
                            new SnapshotDirectoryScanner.Root(
                                literal, SnapshotDirectoryScanner.UNLIMITED_DEPTH)),
                        false)
                    .hasMetadataIn(literal))
        .orElse(literal);
  }

  /// Lists the directories of `references` concurrently. With entropy, each file has its own.
  void prefetchListings(List<FileReference> references) {
    List<Location> unlisted =
        references.stream()
            .map(FileReference::directory)
            .distinct()
            .filter(directory -> !directories.containsKey(directory))
            .toList();
    OrderedExecutor.executeInOrder(
        unlisted,
        SnapshotDirectoryScanner.THREADS,
        directory -> Map.entry(directory, listDirectory(directory)),
        listing -> directories.put(listing.getKey(), listing.getValue()));
  }

  /// Whether the directory of `reference` has a `_metadata`.
  boolean isInMetadataDirectory(FileReference reference) {
    return directories
        .computeIfAbsent(reference.directory(), this::listDirectory)
        .containsKey(Metadata.FILE_NAME);
  }

  boolean isOnBaseFileSystem(Location location) {
    return aliases.contains(location.root()) || storage.isSameFileSystem(baseLocation, location);
  }

  /// Rewrites `location` to the scheme and authority of the base file system, if it is on that.
  Location normalizeAuthority(Location location) {
    return isOnBaseFileSystem(location) ? baseLocation.root().resolve(location.path()) : location;
  }

  /// Returns the entry for `reference` in its canonical directory. It may be a link.
  Optional<FileInfo> findEntry(FileReference reference) {
    return Optional.ofNullable(
        directories
            .computeIfAbsent(reference.directory(), this::listDirectory)
            .get(reference.name()));
  }

  /// Returns the regular file for `reference`, following links.
  Optional<FileInfo> findFile(FileReference reference) {
    return findEntry(reference)
        .flatMap(entry ->
            entry.kind() == FileInfo.Kind.LINK
                ? storage.stat(entry.location())
                : Optional.of(entry))
        .filter(file -> file.kind() == FileInfo.Kind.FILE);
  }

  /// Returns an error message if the file of `reference` is missing or has an unexpected size.
  Optional<String> findFileError(FileReference reference) {
    FileInfo file = findFile(reference).orElse(null);
    if (file == null) {
      return Optional.of(reference.getLocation() + " is missing");
    }
    long end = reference.start() + reference.size();
    boolean valid =
        reference.isEntireFile()
            ? file.size() == end
            : file.size() >= end || hasMinimumSize(file, end);
    return valid
        ? Optional.empty()
        : Optional.of(reference.getLocation() + " has " + file.size() + " bytes, not " + end);
  }

  /// Returns an error message for the first missing or wrongly sized file of `snapshot`.
  Optional<String> findFileError(SnapshotDirectory snapshot) {
    directories.computeIfAbsent(snapshot.directory(), _ -> indexByName(snapshot.entries()));
    prefetchListings(snapshot.requireSummary().externalReferences());
    return Stream.concat(
            snapshot.requireSummary().localReferences().stream()
                .map(reference -> reference.withDirectory(snapshot.directory())),
            snapshot.requireSummary().externalReferences().stream())
        .flatMap(reference -> findFileError(reference).stream())
        .findFirst();
  }

  /// Opens `file` to get its size, which a listing underreports for a merged file that is still
  /// open.
  private boolean hasMinimumSize(FileInfo file, long end) {
    return callIfExists(
            () -> {
              try (RandomAccessInput source = storage.open(file.location())) {
                return source.size() >= end;
              }
            })
        .orElse(false);
  }

  private Map<String, FileInfo> listDirectory(Location directory) {
    return callIfExists(
            () -> indexByName(storage.list(storage.canonicalize(normalizeAuthority(directory)))))
        .orElse(Map.of());
  }

  static Map<String, FileInfo> indexByName(List<FileInfo> entries) {
    Map<String, FileInfo> names = HashMap.newHashMap(entries.size());
    entries.forEach(entry -> names.put(entry.location().name(), entry));
    return names;
  }
}
