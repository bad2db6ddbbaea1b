package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.OperatorId;
import io.stateward.savepoint.metadata.SnapshotKind;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.Location;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The parts of a `_metadata` that housekeeping needs.
///
/// @param kind null if the metadata version does not record it
/// @param localReferences the references to files that exist in the snapshot directory
/// @param externalReferences all other references
/// @param claimable whether a job restored from it in claim mode would continue to reference its
///   exclusive files
/// @param entropy the path pattern of its files, or null without entropy injection
record MetadataSummary(
    long checkpointId,
    @Nullable SnapshotKind kind,
    Set<OperatorId> operators,
    List<FileReference> localReferences,
    List<FileReference> externalReferences,
    boolean claimable,
    @Nullable EntropyPattern entropy) {

  /// @param entryNames the names of the entries of `snapshotDirectory`
  static MetadataSummary of(
      Metadata metadata,
      Location snapshotDirectory,
      Set<String> entryNames,
      FileReference.Pool pool) {
    Predicate<FileReference> isLocal =
        reference ->
            reference.directory().path().equals(snapshotDirectory.path())
                && entryNames.contains(reference.name());
    Map<Boolean, List<FileReference>> references =
        metadata
            .streams()
            .flatMap(handle -> pool.internReference(handle, snapshotDirectory).stream())
            .distinct()
            .collect(Collectors.partitioningBy(isLocal));
    SnapshotKind kind = metadata.kind().orElse(null);
    List<FileReference> externalReferences = List.copyOf(references.getOrDefault(false, List.of()));
    EntropyPattern entropy =
        EntropyPattern.inferPattern(snapshotDirectory, externalReferences).orElse(null);
    return new MetadataSummary(
        metadata.checkpointId(),
        kind,
        metadata.operators().stream().map(OperatorEntry::id).collect(Collectors.toSet()),
        List.copyOf(references.getOrDefault(true, List.of())),
        externalReferences,
        metadata.operators().stream()
            .flatMap(operator -> operator.subtasks().stream())
            .flatMap(subtask -> streamReusableHandles(subtask.keyedState(), kind))
            .flatMap(handle -> pool.internReference(handle, snapshotDirectory).stream())
            .anyMatch(
                isLocal.or(it -> entropy != null && entropy.isExclusiveTo(snapshotDirectory, it))),
        entropy);
  }

  Stream<FileReference> streamReferences() {
    return Stream.concat(localReferences.stream(), externalReferences.stream());
  }

  /// RocksDB reuses only the shared SST files of a checkpoint, but all SST files of a savepoint.
  private static Stream<StreamHandle> streamReusableHandles(
      @Nullable KeyedHandle state, @Nullable SnapshotKind kind) {
    return switch (state) {
      case KeyedHandle.Incremental database ->
          (kind == SnapshotKind.CHECKPOINT ? database.shared() : database.files())
              .stream()
                  .filter(file -> file.name().endsWith(".sst"))
                  .map(KeyedHandle.DatabaseFile::stream);
      case KeyedHandle.Changelog changelog -> changelog.streams().stream();
      case null, default -> Stream.empty();
    };
  }
}
