package io.stateward.savepoint.housekeeping;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.Relocation;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.metadata.KeyGroupOffsets;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.OperatorStateHandle;
import io.stateward.savepoint.metadata.SnapshotKind;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.metadata.SubtaskEntry;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// Converts a `_metadata` to that of a self-contained copy, and collects the file ranges to copy.
///
/// Every handle becomes relative. A segment handle cannot be relative, so each segment becomes a
/// separate file. No path of the original remains, because a job that claimed the copy would delete
/// it.
final class MetadataRelocator {
  /// A byte range of `source` that is copied to the file `name`.
  record FileRange(String name, FileInfo source, long start, long size) {}

  private final Storage storage;
  private final Location snapshotDirectory;
  private final DirectoryListingCache listings;
  private final @Nullable PrefixMapping prefixMapping;
  private final FileReference.Pool pool = new FileReference.Pool();
  private final Map<FileReference, FileRange> fileRanges = new LinkedHashMap<>();
  private final Set<String> names = new HashSet<>();

  /// @param prefixMapping null unless the snapshot's files were moved
  MetadataRelocator(
      Storage storage, Location snapshotDirectory, @Nullable PrefixMapping prefixMapping) {
    this.storage = storage;
    this.snapshotDirectory = snapshotDirectory;
    this.listings = new DirectoryListingCache(storage, snapshotDirectory, Set.of());
    this.prefixMapping = prefixMapping;
  }

  /// Returns the file ranges to copy. It is complete after [#relocate] has run.
  List<FileRange> getFileRanges() {
    return List.copyOf(fileRanges.values());
  }

  Metadata relocate(Metadata original) {
    boolean checkpoint = original.kind().orElse(null) == SnapshotKind.CHECKPOINT;
    List<OperatorEntry> operators = new ArrayList<>();
    for (OperatorEntry operator : original.operators()) {
      operators.add(
          operator.withSubtasks(
              operator.subtasks().stream().map(it -> relocateSubtask(it, checkpoint)).toList()));
    }
    return original.withOperators(operators);
  }

  private SubtaskEntry relocateSubtask(SubtaskEntry subtask, boolean checkpoint) {
    KeyedHandle keyed = subtask.keyedState();
    boolean hasSharedFiles =
        checkpoint
            || (keyed instanceof KeyedHandle.Incremental database
                && database.shared().stream()
                    .anyMatch(file -> file.stream() instanceof StreamHandle.Absolute));
    return new SubtaskEntry(
            subtask.index(),
            subtask.finished(),
            dropIfEmpty(subtask.operatorState()),
            dropIfEmpty(subtask.rawOperatorState()),
            hasSharedFiles && keyed instanceof KeyedHandle.Incremental database
                ? withoutSharedFiles(database)
                : keyed,
            subtask.rawKeyedState(),
            subtask.inputs(),
            subtask.outputs())
        .mapStreams(this::relocate);
  }

  /// File merging gives an operator without state a handle that only names the job's directories.
  private static @Nullable OperatorStateHandle dropIfEmpty(@Nullable OperatorStateHandle handle) {
    return handle == null || handle.stream() instanceof StreamHandle.Empty ? null : handle;
  }

  /// Makes all files private. A job that claims a snapshot reuses its shared handles unchanged, and
  /// relative ones would make its checkpoints unreadable. Without shared handles it uploads the
  /// files again.
  private static KeyedHandle withoutSharedFiles(KeyedHandle.Incremental database) {
    return new KeyedHandle.Incremental(
        database.checkpointId(),
        database.backendId(),
        database.range(),
        database.checkpointedSize(),
        database.header(),
        List.of(),
        database.files(),
        database.id());
  }

  private StreamHandle relocate(StreamHandle handle) {
    if (handle instanceof StreamHandle.Indexed(KeyGroupOffsets offsets, StreamHandle stream)) {
      return new StreamHandle.Indexed(offsets, relocate(stream));
    }
    return pool.internReference(handle, snapshotDirectory)
        .map(reference -> fileRanges.computeIfAbsent(reference, this::createFileRange))
        .<StreamHandle>map(range -> new StreamHandle.Relative(range.name(), range.size()))
        .orElse(handle);
  }

  private FileRange createFileRange(FileReference original) {
    // Without this check, a crafted snapshot could export any file that the user can read.
    if (!CheckpointFileNames.isDataFile(original.name())) {
      throw new UnreadableSnapshotException(
          "Not copying %s: it refers to %s, which is not named as Flink names its files."
              .formatted(snapshotDirectory, original.getLocation()));
    }
    FileReference reference = applyPrefixMapping(original).orElse(original);
    Optional<String> error = listings.findFileError(reference);
    if (error.isPresent()) {
      throw new UnreadableSnapshotException(
          "Cannot copy "
              + snapshotDirectory
              + ": "
              + error.get()
              + "."
              + formatRelocationHint(reference));
    }
    String name = original.name();
    if (!original.isEntireFile() || !names.add(name)) {
      // The name is deterministic, so that a copy can be resumed.
      String identity =
          original.getLocation().uri() + "#" + original.start() + "+" + original.size();
      name = UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString();
    }
    return new FileRange(
        name, listings.findFile(reference).orElseThrow(), original.start(), original.size());
  }

  /// Applies the prefix mapping to `original`, unless its file exists in the snapshot directory.
  private Optional<FileReference> applyPrefixMapping(FileReference original) {
    if (prefixMapping == null
        || (original.directory().equals(snapshotDirectory)
            && listings.findFile(original).isPresent())) {
      return Optional.empty();
    }
    return prefixMapping.mapDirectory(original.directory()).map(original::withDirectory);
  }

  /// Returns the remedy for `reference`, or "" if its file exists and only has an unexpected size.
  private String formatRelocationHint(FileReference reference) {
    if (listings.findFile(reference).isPresent()) {
      return "";
    }
    return Relocation.find(reference.getLocation(), snapshotDirectory, storage)
        .map(found ->
            new Remedy.MapPrefix(found.oldPrefix().toString(), found.newPrefix().toString()))
        .map(mapping -> "\nIt was moved. Add " + mapping.format())
        .orElse("\nIf it was moved, specify " + Remedy.Hint.PREFIX_MAPPING.format() + ".");
  }
}
