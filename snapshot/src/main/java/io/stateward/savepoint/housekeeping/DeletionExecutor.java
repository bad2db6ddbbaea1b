package io.stateward.savepoint.housekeeping;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.io.SnapshotWriteException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.nio.file.DirectoryNotEmptyException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/// Executes a [DeletionPlan] in an order that is safe to interrupt at any point.
///
/// First each `_metadata` is renamed to a tombstone, so that a partially deleted snapshot never
/// appears complete. Tombstones are deleted last, so that the next run can find the remaining
/// files. A missing file is not an error, because a running job also deletes files.
record DeletionExecutor(Storage storage, boolean usesTrash) {
  private static final int THREADS = 16;

  DeletionPlan executePlan(DeletionPlan plan, ProgressListener progress) {
    LongConsumer progressCounter = progress.counter(plan.getAllFiles().size());
    forEachConcurrently(plan.metadataFiles(), file -> renameToTombstone(file.location()));
    List<FileInfo> deletedFiles = new ArrayList<>();
    OrderedExecutor.executeInOrder(
        plan.dataFiles(),
        THREADS,
        file ->
            DirectoryListingCache.callIfExists(() -> deleteDataFile(file.location())).orElse(true)
                ? List.of(file)
                : List.<FileInfo>of(),
        files -> {
          deletedFiles.addAll(files);
          progressCounter.accept(1);
        });
    forEachConcurrently(
        plan.metadataFiles(),
        file -> {
          deleteOrMoveToTrash(getTombstoneLocation(file.location()), Metadata.FILE_NAME);
          progressCounter.accept(1);
        });
    forEachConcurrently(plan.directories(), this::deleteIfEmpty);
    return plan.withDataFiles(deletedFiles);
  }

  private void renameToTombstone(Location metadata) {
    Location tombstone = getTombstoneLocation(metadata);
    if (!metadata.equals(tombstone)) {
      // An object store renames by copying, and an interrupted rename can leave both objects.
      if (storage.stat(tombstone).isPresent()) {
        storage.delete(tombstone);
      }
      storage.rename(metadata, tombstone);
    }
  }

  /// Returns false without deleting `file` if it is an open merged file. A TaskManager may keep it
  /// open for later checkpoints, and HDFS does not update the modification time until it is closed.
  private boolean deleteDataFile(Location file) {
    if (CheckpointFileNames.isMerged(file.parent()) && storage.isBeingWritten(file)) {
      return false;
    }
    deleteOrMoveToTrash(file, file.name());
    return true;
  }

  private void deleteOrMoveToTrash(Location file, String nameInTrash) {
    if (!usesTrash) {
      storage.delete(file);
      return;
    }
    try {
      storage.moveToTrash(file, nameInTrash);
    } catch (SnapshotWriteException e) {
      throw new SnapshotWriteException(
          String.valueOf(e.getMessage()).lines().findFirst().orElse("")
              + "\nFix the error and retry, or delete permanently with "
              + Remedy.Hint.SKIP_TRASH.format()
              + ".",
          e.getCause());
    }
  }

  private void deleteIfEmpty(Location directory) {
    try {
      storage.delete(directory);
    } catch (SnapshotException e) {
      if (!(e.getCause() instanceof DirectoryNotEmptyException)) {
        throw e;
      }
    }
  }

  private static Location getTombstoneLocation(Location metadata) {
    return metadata.parent().resolve(CheckpointFileNames.TOMBSTONE);
  }

  private static <T> void forEachConcurrently(List<T> items, Consumer<T> action) {
    OrderedExecutor.executeInOrder(
        items,
        THREADS,
        item ->
            DirectoryListingCache.callIfExists(() -> {
              action.accept(item);
              return item;
            }),
        _ -> {});
  }
}
