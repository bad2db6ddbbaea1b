package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.EntropyKey;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// Deletes the files in Flink's checkpoint layout that no snapshot references.
public final class DeleteOrphanFiles {
  private static final String BELOW_MINIMUM_AGE_REASON = "younger than the minimum age";
  private static final String ACTIVE_MERGED_FILE_REASON =
      "merged files of a running job, which may write to them yet";
  private static final String POSSIBLY_CLAIMED_REASON =
      "in a savepoint without _metadata that may have been claimed, and there is no checkpoint"
          + " directory to search";

  private final Storage storage;
  private final DeletionScope scope;
  private final Instant cutoff;
  private final FileReferenceIndex referenceIndex;
  private final List<FileInfo> files = new ArrayList<>();
  private final Set<Location> directories = new LinkedHashSet<>();
  private final Map<String, DeletionPlan.RetainedFiles> retainedByReason = new TreeMap<>();

  private DeleteOrphanFiles(Storage storage, DeletionScope scope, Instant cutoff) {
    this.storage = storage;
    this.scope = scope;
    this.cutoff = cutoff;
    this.referenceIndex = scope.indexReferencesExcluding(Set.of());
  }

  /// Plans the deletion of the unreferenced files below `directory`, or throws if that is unsafe.
  ///
  /// @param cutoff files modified after this time are retained, because a checkpoint in progress
  ///   has no `_metadata` yet
  public static DeletionOperation plan(
      String directory, Instant cutoff, DeletionOptions options, Storage storage) {
    return new DeletionOperation(
        storage,
        _ -> {
          var scope =
              new DeletionScope(
                  storage, directory, SnapshotDirectoryScanner.UNLIMITED_DEPTH, false, options);
          requireNoEntropyInPath(scope);
          return new DeleteOrphanFiles(storage, scope, cutoff).createPlan();
        });
  }

  /// An entropy prefix contains data files but no `_metadata`, so all its files would appear
  /// unreferenced. Only a `_metadata` below a directory proves that it is not such a prefix.
  private static void requireNoEntropyInPath(DeletionScope scope) {
    Location directory = scope.directory();
    Location job = CheckpointFileNames.findEnclosingJobDirectory(directory).orElse(directory);
    Location base = CheckpointFileNames.hasJobIdName(job) ? job.parent() : job;
    if (EntropyKey.isSupportedAt(base)
        && !base.equals(base.root())
        && !scope.scanner().hasMetadataIn(base)) {
      throw DeletionScope.newRejectionException(
          ("There is no _metadata below %s, so it may be an entropy prefix (s3.entropy.key), whose"
                  + " files belong to snapshots in another directory.")
              .formatted(base),
          "Specify the configured checkpoint directory, or a directory above it.");
    }
  }

  private DeletionPlan createPlan() {
    scope.findSupersededEmptyDirectories().forEach(directories::add);
    collectOrphanFiles(scope.scanner(), Optional::of);
    EntropyPattern.streamPatterns(scope.scanner().getSnapshotDirectories())
        .filter(EntropyPattern::conclusive)
        .filter(it -> scope.contains(it.base()) || scope.directory().isInside(it.base()))
        .forEach(this::collectEntropyPrefixes);
    files.sort(Comparator.comparing(file -> file.location().path()));
    return new DeletionPlan(
        scope.directory(),
        List.of(),
        List.of(),
        files.stream().distinct().toList(),
        List.copyOf(directories),
        List.copyOf(retainedByReason.values()));
  }

  /// Collects orphan files below the prefixes of `pattern` that are outside the scope's directory.
  private void collectEntropyPrefixes(EntropyPattern pattern) {
    List<Location> prefixes =
        pattern.listPrefixes(storage).stream().filter(prefix -> !scope.contains(prefix)).toList();
    var scanner =
        new SnapshotDirectoryScanner(
            storage,
            prefixes.stream()
                .map(it ->
                    new SnapshotDirectoryScanner.Root(it, SnapshotDirectoryScanner.UNLIMITED_DEPTH))
                .toList(),
            false);
    if (!scanner.getFailures().isEmpty()) {
      throw DeletionScope.newRejectionException(
          scanner.getFailures().getFirst(),
          "A snapshot there may reference the files to be deleted.");
    }
    // A directory with a `_metadata` below it belongs to another application, and matches by
    // coincidence.
    List<Location> snapshots =
        scanner.getSnapshotDirectories().stream()
            .filter(it -> it.metadata() != null)
            .map(SnapshotDirectory::directory)
            .toList();
    List<Location> unrelatedPrefixes =
        prefixes.stream()
            .filter(prefix ->
                snapshots.stream().anyMatch(it -> it.equals(prefix) || it.isInside(prefix)))
            .toList();
    collectOrphanFiles(
        scanner,
        location ->
            unrelatedPrefixes.stream().anyMatch(location::isInside)
                ? Optional.empty()
                : pattern.removeEntropy(location));
  }

  /// @param toScopePath maps a scanned location to the path that is compared with the scope's
  ///   directory, or to empty to skip it
  private void collectOrphanFiles(
      SnapshotDirectoryScanner scanner, Function<Location, Optional<Location>> toScopePath) {
    Predicate<Location> isInScope =
        location -> toScopePath.apply(location).filter(scope::contains).isPresent();
    for (SnapshotDirectory snapshot : scanner.getSnapshotDirectories()) {
      boolean inJobDirectory = scanner.isInJobDirectory(snapshot);
      if (isInScope.test(snapshot.directory())
          && !snapshot.isBeingCopied()
          && (inJobDirectory || CheckpointFileNames.isSavepoint(snapshot.directory()))) {
        collectSnapshotFiles(snapshot, inJobDirectory);
      }
    }
    List<Location> shared =
        scanner.getSharedDirectories().stream()
            .filter(directory ->
                isInScope.test(directory)
                    || toScopePath.apply(directory).filter(scope.directory()::isInside).isPresent())
            .toList();
    OrderedExecutor.executeInOrder(
        shared,
        SnapshotDirectoryScanner.THREADS,
        this::listSharedFiles,
        sharedFiles ->
            collectSharedFiles(
                sharedFiles.stream().filter(it -> isInScope.test(it.location())).toList()));
  }

  private void collectSnapshotFiles(SnapshotDirectory snapshot, boolean inJobDirectory) {
    boolean possiblyClaimed =
        !snapshot.isSnapshot() && !inJobDirectory && !scope.hasScannedForClaims();
    int initialCount = files.size();
    for (FileInfo entry : snapshot.entries()) {
      if (CheckpointFileNames.isDataFile(entry) || CheckpointFileNames.isOrphanMetadata(entry)) {
        classifyFile(entry, possiblyClaimed ? POSSIBLY_CLAIMED_REASON : null);
      }
    }
    Location directory = snapshot.directory();
    if (files.size() - initialCount == snapshot.entries().size()
        && (!snapshot.entries().isEmpty() || isOlderThanCutoff(directory))) {
      directories.add(directory);
    }
  }

  private List<FileInfo> listSharedFiles(Location shared) {
    List<FileInfo> sharedFiles = new ArrayList<>();
    for (FileInfo entry :
        DirectoryListingCache.callIfExists(() -> storage.list(shared)).orElse(List.of())) {
      if (entry.kind() == FileInfo.Kind.DIRECTORY
          && CheckpointFileNames.isMerged(entry.location())) {
        sharedFiles.addAll(listSharedFiles(entry.location()));
      } else if (CheckpointFileNames.isDataFile(entry)) {
        sharedFiles.add(entry);
      }
    }
    return sharedFiles;
  }

  private void collectSharedFiles(List<FileInfo> sharedFiles) {
    for (FileInfo file : sharedFiles) {
      Location parent = file.location().parent();
      boolean activeMergedFile =
          CheckpointFileNames.isMerged(parent) && scope.isRunning(parent.parent().parent());
      classifyFile(file, activeMergedFile ? ACTIVE_MERGED_FILE_REASON : null);
    }
  }

  private void classifyFile(FileInfo file, @Nullable String reasonToKeep) {
    if (referenceIndex.findReferrer(file).isPresent()) {
      return;
    }
    String reason = file.modified().isAfter(cutoff) ? BELOW_MINIMUM_AGE_REASON : reasonToKeep;
    if (reason == null) {
      files.add(file);
    } else {
      retainedByReason.merge(
          reason,
          new DeletionPlan.RetainedFiles(reason, 1, file.size()),
          (a, b) ->
              new DeletionPlan.RetainedFiles(
                  reason, a.fileCount() + b.fileCount(), a.bytes() + b.bytes()));
    }
  }

  /// A directory on an object store has no modification time, and reports the epoch.
  private boolean isOlderThanCutoff(Location directory) {
    return storage
        .stat(directory)
        .map(FileInfo::modified)
        .filter(modified -> modified.isAfter(Instant.EPOCH) && !modified.isAfter(cutoff))
        .isPresent();
  }
}
