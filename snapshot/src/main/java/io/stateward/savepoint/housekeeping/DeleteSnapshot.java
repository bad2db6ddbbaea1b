package io.stateward.savepoint.housekeeping;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.EntropyKey;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.DeletionRejectedException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// Deletes one snapshot: `_metadata`, the referenced files in its directory, and the directory if
/// it is then empty. Nothing outside the directory and its entropy prefixes is modified, so a
/// checkpoint's shared files and the original of a copy are retained.
///
/// @param unrelatedFiles directory entries that do not belong to the snapshot, and are retained
/// @param externalFileCount the number of referenced files in other directories, which are retained
public record DeleteSnapshot(
    DeletionOperation operation, List<FileInfo> unrelatedFiles, long externalFileCount) {

  /// Plans the deletion of the snapshot at `pointer`, or throws if that is unsafe.
  public static DeleteSnapshot plan(String pointer, DeletionOptions options, Storage storage) {
    Location directory = resolveSnapshotDirectory(pointer, storage);
    SnapshotDirectory snapshot =
        SnapshotDirectory.readSnapshot(
                storage,
                storage.canonicalize(directory),
                storage.list(storage.canonicalize(directory)),
                new FileReference.Pool())
            .filter(candidate -> candidate.summary() != null)
            .orElseThrow(
                () -> newRejectionException(directory, "it contains no readable _metadata."));
    boolean selfContained = !CheckpointFileNames.isCheckpoint(snapshot.directory());
    var operation =
        new DeletionOperation(
            storage,
            _ ->
                createPlan(new DeletionScope(storage, directory.uri(), 0, selfContained, options)));
    Set<FileInfo> planned = Set.copyOf(operation.plan().getAllFiles());
    Set<String> names =
        planned.stream().map(file -> file.location().name()).collect(Collectors.toSet());
    return new DeleteSnapshot(
        operation,
        snapshot.entries().stream().filter(entry -> !planned.contains(entry)).toList(),
        snapshot.requireSummary().externalReferences().stream()
            .map(FileReference::name)
            .filter(name -> !names.contains(name))
            .distinct()
            .count());
  }

  private static Location resolveSnapshotDirectory(String pointer, Storage storage) {
    Location specified = EntropyKey.resolveSnapshot(Location.parse(pointer), storage);
    Location directory =
        specified.name().equals(Metadata.FILE_NAME) ? specified.parent() : specified;
    boolean deletionStarted =
        !pointer.isEmpty()
            && storage
                .stat(directory)
                .filter(it -> it.kind() == FileInfo.Kind.DIRECTORY)
                .isPresent()
            && storage.stat(directory.resolve(CheckpointFileNames.TOMBSTONE)).isPresent();
    // Opening the snapshot reports the same errors as every other operation.
    if (!deletionStarted && !Snapshot.open(pointer, storage).directory().equals(directory)) {
      throw newRejectionException(specified.parent(), "the specified file is not its _metadata.");
    }
    if (directory.isLocal() && Files.isSymbolicLink(Path.of(directory.path()))) {
      throw newRejectionException(
          directory, "it is a link; specify the directory that it points to.");
    }
    return directory;
  }

  private static DeletionPlan createPlan(DeletionScope scope) {
    Location directory = scope.directory();
    SnapshotDirectory snapshot =
        scope.listCandidates().stream()
            .filter(
                candidate -> candidate.directory().equals(directory) && candidate.summary() != null)
            .findFirst()
            .orElseThrow(() -> newRejectionException(directory, "it was deleted concurrently."));
    Optional<DeletionScope.RetentionReason> reason = scope.findRetentionReason(snapshot);
    if (reason.isPresent()) {
      String hint = "\nSpecify it with " + Remedy.Hint.ADD_CHECKPOINT_DIRECTORY.format() + ".";
      throw newRejectionException(
          directory,
          reason.get().description() + "." + (reason.get().needsCheckpointDirectory() ? hint : ""));
    }
    List<FileInfo> files = scope.listExclusiveFiles(snapshot);
    Optional<Location> referrer =
        scope.indexReferencesExcluding(Set.of(directory)).findReferrerOfAny(files);
    if (referrer.isPresent()) {
      throw newRejectionException(directory, referrer.get() + " still uses its files.");
    }
    return new DeletionPlan(
        directory,
        List.of(),
        List.of(snapshot.requireMetadataFile()),
        files,
        List.of(directory),
        List.of());
  }

  private static DeletionRejectedException newRejectionException(
      Location directory, String reason) {
    return new DeletionRejectedException("Not deleting " + directory + ": " + reason);
  }
}
