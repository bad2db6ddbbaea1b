package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.MissingFileException;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.SnapshotWriteException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.MetadataWriter;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.ReadAccess;
import io.stateward.savepoint.storage.Storage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/// Creates a self-contained, relocatable copy of a snapshot.
///
/// The new `_metadata` is written first under a temporary name, and renamed once every file is
/// verified. Until then the directory is not a snapshot, but the temporary file identifies the
/// copy. An interrupted copy can therefore be resumed, and a directory with other content is never
/// modified.
public final class CopySnapshot {
  /// The number of concurrent file copies. For small files, the latency of the NameNode's edit log
  /// or of the disk dominates.
  public static final int THREADS = 16;

  private final Storage storage;
  private final FileInfo originalMetadataFile;
  private final byte[] metadata;
  private final List<MetadataRelocator.FileRange> fileRanges;

  /// The location and size of a completed copy.
  ///
  /// @param fileCount the file count, including `_metadata`
  /// @param resumedFileCount the number of files that an earlier run had copied
  public record Result(Location directory, int fileCount, long bytes, int resumedFileCount) {}

  private CopySnapshot(
      Storage storage,
      FileInfo original,
      byte[] metadata,
      List<MetadataRelocator.FileRange> fileRanges) {
    this.storage = storage;
    this.originalMetadataFile = original;
    this.metadata = metadata;
    this.fileRanges = fileRanges;
  }

  /// Locates every file of `snapshot`, and fails at the first missing file.
  ///
  /// @param prefixMapping null unless the snapshot's files were moved
  public static CopySnapshot plan(Snapshot snapshot, @Nullable PrefixMapping prefixMapping) {
    Storage storage = snapshot.files().storage();
    Location snapshotDirectory = storage.canonicalize(snapshot.directory());
    var relocator = new MetadataRelocator(storage, snapshotDirectory, prefixMapping);
    var metadata = new ByteArrayOutputStream();
    try {
      MetadataWriter.write(relocator.relocate(snapshot.metadata()), metadata);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Location file = snapshotDirectory.resolve(snapshot.files().metadataFile().name());
    FileInfo original =
        storage
            .stat(file)
            .orElseThrow(() -> new MissingFileException(file + " was deleted concurrently."));
    return new CopySnapshot(storage, original, metadata.toByteArray(), relocator.getFileRanges());
  }

  /// Writes the copy to `outputDirectory`, which must be missing, empty, or the output of an
  /// earlier run for the same snapshot.
  public Result write(Location outputDirectory, int threadCount, ProgressListener progress) {
    ReadAccess access =
        storage.getReadAccess(
            originalMetadataFile.location(),
            fileRanges.stream().map(range -> range.source().location()).toList(),
            outputDirectory);
    Map<String, FileInfo> existingFiles = prepareOutputDirectory(outputDirectory, access);
    long bytes = fileRanges.stream().mapToLong(MetadataRelocator.FileRange::size).sum();
    List<MetadataRelocator.FileRange> pendingRanges =
        fileRanges.stream()
            .filter(range -> !isCopied(range, existingFiles.get(range.name())))
            .sorted(Comparator.comparingLong(MetadataRelocator.FileRange::size).reversed())
            .toList();
    if (existingFiles.containsKey(Metadata.FILE_NAME)) {
      checkAllFilesCopied(outputDirectory);
      return createResult(outputDirectory, bytes, fileRanges.size() + 1);
    }
    var copier = new VerifiedFileCopier(storage, access);
    Location temporaryMetadata = outputDirectory.resolve(CheckpointFileNames.TEMPORARY_METADATA);
    if (!existingFiles.containsKey(CheckpointFileNames.TEMPORARY_METADATA)) {
      copier.writeFile(metadata, temporaryMetadata);
    }
    LongConsumer progressCounter = progress.counter(bytes);
    progressCounter.accept(
        bytes - pendingRanges.stream().mapToLong(MetadataRelocator.FileRange::size).sum());
    OrderedExecutor.executeInOrder(
        pendingRanges,
        threadCount,
        range -> {
          Location target = outputDirectory.resolve(range.name());
          if (existingFiles.containsKey(range.name())) {
            storage.delete(target);
          }
          copier.copyRange(range, target, progressCounter);
          return range;
        },
        _ -> {});
    checkAllFilesCopied(outputDirectory);
    storage.setModificationTime(temporaryMetadata, originalMetadataFile.modified());
    storage.rename(temporaryMetadata, outputDirectory.resolve(Metadata.FILE_NAME));
    return createResult(outputDirectory, bytes, fileRanges.size() - pendingRanges.size());
  }

  private Result createResult(Location outputDirectory, long bytes, int resumedCount) {
    return new Result(
        storage.canonicalize(outputDirectory),
        fileRanges.size() + 1,
        bytes + metadata.length,
        resumedCount);
  }

  /// Creates `outputDirectory` or checks that it belongs to this copy, and returns its entries by
  /// name.
  private Map<String, FileInfo> prepareOutputDirectory(
      Location outputDirectory, ReadAccess access) {
    checkOutsideOriginal(outputDirectory);
    FileInfo existing = storage.stat(outputDirectory).orElse(null);
    if (existing == null) {
      storage.createDirectory(outputDirectory, access);
      return Map.of();
    }
    if (existing.kind() != FileInfo.Kind.DIRECTORY) {
      throw newOutputExistsException(outputDirectory);
    }
    Map<String, FileInfo> existingFiles =
        DirectoryListingCache.indexByName(storage.list(outputDirectory));
    FileInfo marker =
        existingFiles.getOrDefault(
            Metadata.FILE_NAME, existingFiles.get(CheckpointFileNames.TEMPORARY_METADATA));
    if (existingFiles.isEmpty() || (marker != null && matchesMetadata(marker))) {
      return existingFiles;
    }
    if (existingFiles.keySet().equals(Set.of(CheckpointFileNames.TEMPORARY_METADATA))) {
      storage.delete(outputDirectory.resolve(CheckpointFileNames.TEMPORARY_METADATA));
      return Map.of();
    }
    throw newOutputExistsException(outputDirectory);
  }

  private void checkOutsideOriginal(Location outputDirectory) {
    if (storage.isWithin(outputDirectory, List.of(originalMetadataFile.location().parent()))) {
      throw new SnapshotWriteException(
          outputDirectory + " is the snapshot, or inside it. Specify another directory.");
    }
  }

  private boolean matchesMetadata(FileInfo file) {
    try (RandomAccessInput source = storage.open(file.location())) {
      return source.size() == metadata.length
          && Arrays.equals(source.read(0, metadata.length), metadata);
    }
  }

  private static boolean isCopied(MetadataRelocator.FileRange range, @Nullable FileInfo file) {
    return hasExpectedSize(range, file)
        && Objects.requireNonNull(file).modified().toEpochMilli()
            == range.source().modified().toEpochMilli();
  }

  private static boolean hasExpectedSize(
      MetadataRelocator.FileRange range, @Nullable FileInfo file) {
    return file != null && file.kind() == FileInfo.Kind.FILE && file.size() == range.size();
  }

  private void checkAllFilesCopied(Location outputDirectory) {
    Map<String, FileInfo> existingFiles =
        DirectoryListingCache.indexByName(storage.list(outputDirectory));
    for (MetadataRelocator.FileRange range : fileRanges) {
      if (!hasExpectedSize(range, existingFiles.get(range.name()))) {
        throw new SnapshotWriteException(
            outputDirectory.resolve(range.name())
                + " was modified or deleted by another process.\nSpecify a new directory.");
      }
    }
  }

  private static SnapshotWriteException newOutputExistsException(Location outputDirectory) {
    return new SnapshotWriteException(
        outputDirectory
            + " already exists, and is not a copy of this snapshot. Specify a new directory.");
  }
}
