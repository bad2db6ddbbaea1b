package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.MetadataReader;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.Storage;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The directory of one snapshot, which may be incomplete or corrupt.
///
/// @param directory the canonical location
/// @param metadata its `_metadata`, or else its tombstone; null if it has neither
/// @param summary null if it has neither, or the file is unreadable
/// @param readError the error from reading its `_metadata`, or null
record SnapshotDirectory(
    Location directory,
    List<FileInfo> entries,
    @Nullable FileInfo metadata,
    @Nullable MetadataSummary summary,
    @Nullable String readError) {

  /// Larger `_metadata` files are parsed one at a time, because parsing holds them in memory.
  private static final long MAX_CONCURRENT_METADATA_BYTES = 4 << 20;

  private static final int PARQUET_MAGIC = 0x50415231;

  /// Reads the snapshot in `directory`, or returns empty if it is not a snapshot directory.
  static Optional<SnapshotDirectory> readSnapshot(
      Storage storage, Location directory, List<FileInfo> entries, FileReference.Pool pool) {
    var withoutMetadata = new SnapshotDirectory(directory, entries, null, null, null);
    Optional<SnapshotDirectory> unfinished =
        Optional.of(withoutMetadata)
            .filter(_ ->
                CheckpointFileNames.isCheckpoint(directory)
                    || CheckpointFileNames.isSavepoint(directory)
                    || withoutMetadata.isBeingCopied());
    FileInfo file =
        withoutMetadata
            .findEntry(Metadata.FILE_NAME)
            .or(() -> withoutMetadata.findEntry(CheckpointFileNames.TOMBSTONE))
            .orElse(null);
    if (file == null) {
      return unfinished;
    }
    try (RandomAccessInput source = storage.open(file.location())) {
      // Parquet's summary file is also named `_metadata`.
      if (source.size() >= 4 && source.openReader(0, 4).readInt() == PARQUET_MAGIC) {
        return unfinished;
      }
      Set<String> names =
          entries.stream().map(entry -> entry.location().name()).collect(Collectors.toSet());
      synchronized (
          source.size() > MAX_CONCURRENT_METADATA_BYTES ? SnapshotDirectory.class : source) {
        Metadata metadata = MetadataReader.read(source.openReader(0, source.size()));
        MetadataSummary summary = MetadataSummary.of(metadata, directory, names, pool);
        return Optional.of(new SnapshotDirectory(directory, entries, file, summary, null));
      }
    } catch (SnapshotException e) {
      boolean subsumed = file.kind() == FileInfo.Kind.FILE && isDeleted(storage, file.location());
      return subsumed || file.location().name().equals(CheckpointFileNames.TOMBSTONE)
          ? unfinished
          : Optional.of(new SnapshotDirectory(directory, entries, file, null, e.getMessage()));
    }
  }

  private static boolean isDeleted(Storage storage, Location file) {
    try {
      return storage.stat(file).isEmpty();
    } catch (SnapshotException _) {
      return false;
    }
  }

  /// Whether it has a `_metadata` that can be read. Its other files may be missing.
  boolean isSnapshot() {
    return summary != null && !isBeingDeleted();
  }

  boolean isBeingDeleted() {
    return metadata != null && metadata.location().name().equals(CheckpointFileNames.TOMBSTONE);
  }

  boolean isBeingCopied() {
    return findEntry(CheckpointFileNames.TEMPORARY_METADATA).isPresent();
  }

  /// Returns the metadata summary, which must not be null.
  MetadataSummary requireSummary() {
    return Objects.requireNonNull(summary);
  }

  /// Returns the `_metadata` or tombstone, which must exist.
  FileInfo requireMetadataFile() {
    return Objects.requireNonNull(metadata);
  }

  /// Returns the snapshot's data files in this directory. They are matched by name, because a
  /// checkpoint that another tool copied still references the paths of the original.
  List<FileInfo> listDataFiles() {
    Set<String> names =
        requireSummary().streamReferences().map(FileReference::name).collect(Collectors.toSet());
    return entries.stream()
        .filter(entry ->
            CheckpointFileNames.isDataFile(entry) && names.contains(entry.location().name()))
        .toList();
  }

  /// The references to its exclusive files that entropy injection put in other directories.
  List<FileReference> listEntropyReferences() {
    EntropyPattern entropy = requireSummary().entropy();
    return entropy == null
        ? List.of()
        : requireSummary().externalReferences().stream()
            .filter(it -> entropy.isExclusiveTo(directory, it))
            .toList();
  }

  private Optional<FileInfo> findEntry(String name) {
    return entries.stream()
        .filter(entry -> entry.kind() != FileInfo.Kind.DIRECTORY)
        .filter(entry -> entry.location().name().equals(name))
        .findFirst();
  }
}
