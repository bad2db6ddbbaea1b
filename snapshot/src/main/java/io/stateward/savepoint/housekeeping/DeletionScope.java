package io.stateward.savepoint.housekeeping;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.EntropyKey;
import io.stateward.savepoint.io.DeletionRejectedException;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/// The directory that a deletion is confined to, and every snapshot that could reference a file in
/// it.
///
/// The scan covers the directory, the job directory that equals or contains it, the siblings of
/// that job directory, the siblings of a snapshot directory, the configured checkpoint directories,
/// and those of running jobs. The constructor throws if the scan is incomplete.
final class DeletionScope {
  /// Why a snapshot must not be deleted.
  ///
  /// @param needsCheckpointDirectory whether searching a checkpoint directory could remove the
  ///   reason
  record RetentionReason(String description, boolean needsCheckpointDirectory) {}

  private final Storage storage;
  private final Location directory;
  private final DirectoryListingCache listings;
  private final List<JobRecoverySnapshots> runningJobs;
  private final Map<String, String> jobIdsByRecoverySnapshot = new HashMap<>();
  private final List<SnapshotDirectoryScanner.Root> roots = new ArrayList<>();
  private final List<Location> checkpointRoots = new ArrayList<>();
  private final SnapshotDirectoryScanner scanner;
  private final boolean scannedForClaims;
  private final List<SnapshotDirectory> snapshotDirectories;

  /// @param depth the number of levels to scan below the directory
  /// @param selfContained whether, in Flink's layout, no other snapshot can reference the
  ///   directory. If so, a missing checkpoint directory is not an error
  DeletionScope(
      Storage storage,
      String specified,
      int depth,
      boolean selfContained,
      DeletionOptions options) {
    this.storage = storage;
    directory = DirectoryListingCache.requireDirectory(storage, specified);
    Set<Location> aliases = new HashSet<>();
    options.aliases().forEach(alias -> aliases.add(Location.parse(alias).root()));
    listings = new DirectoryListingCache(storage, directory, aliases);
    runningJobs = options.runningJobs().get();
    roots.add(new SnapshotDirectoryScanner.Root(directory, depth));
    // A job directory that is reached through a link has two parent directories with siblings.
    Stream.of(
            directory,
            directory
                .root()
                .resolve(DirectoryListingCache.resolveDirectory(storage, specified).path()))
        .flatMap(location ->
            Stream.concat(
                Stream.of(location),
                CheckpointFileNames.findEnclosingJobDirectory(location).stream()))
        .distinct()
        .forEach(this::addSiblingsIfJob);
    addSiblingsIfSnapshot();
    options.checkpointDirectories().forEach(name -> addCheckpointDirectory(name, selfContained));
    runningJobs.forEach(
        job -> job.snapshots().forEach(path -> addRecoverySnapshot(job.jobId(), path)));
    scanner = new SnapshotDirectoryScanner(storage, roots, true);
    snapshotDirectories = scanner.getSnapshotDirectories();
    // Flink creates empty directories under an entropy key, and writes no checkpoint there.
    scannedForClaims =
        checkpointRoots.stream()
            .anyMatch(root -> !EntropyKey.isSupportedAt(root) || scanner.hasMetadataIn(root));
    checkScanComplete();
  }

  Location directory() {
    return directory;
  }

  SnapshotDirectoryScanner scanner() {
    return scanner;
  }

  DirectoryListingCache listings() {
    return listings;
  }

  boolean contains(Location location) {
    return location.equals(directory) || location.isInside(directory);
  }

  /// Returns the snapshot directories that are inside the scope.
  List<SnapshotDirectory> listCandidates() {
    return snapshotDirectories.stream()
        .filter(snapshotDirectory -> contains(snapshotDirectory.directory()))
        .toList();
  }

  /// The data files that are deleted with `snapshot`: those in its directory, and those that would
  /// be there without entropy injection.
  List<FileInfo> listExclusiveFiles(SnapshotDirectory snapshot) {
    List<FileReference> references =
        snapshot.listEntropyReferences().stream()
            .filter(reference -> listings.isOnBaseFileSystem(reference.directory()))
            .toList();
    listings.prefetchListings(references);
    Stream<FileInfo> underEntropyPrefixes =
        references.stream()
            .filter(reference -> !listings.isInMetadataDirectory(reference))
            .flatMap(reference -> listings.findEntry(reference).stream())
            .filter(CheckpointFileNames::isDataFile);
    return Stream.concat(snapshot.listDataFiles().stream(), underEntropyPrefixes)
        .distinct()
        .toList();
  }

  /// Returns each empty `chk-N` that a later checkpoint has superseded. Emptying a directory
  /// updates its modification time, so the minimum age would retain one from an interrupted
  /// deletion.
  Stream<Location> findSupersededEmptyDirectories() {
    Map<Location, Long> newestIdByJob = new HashMap<>();
    snapshotDirectories.stream()
        .filter(SnapshotDirectory::isSnapshot)
        .forEach(it ->
            newestIdByJob.merge(
                it.directory().parent(), it.requireSummary().checkpointId(), Math::max));
    return listCandidates().stream()
        .filter(snapshotDirectory ->
            snapshotDirectory.entries().isEmpty() && isInJobDirectory(snapshotDirectory))
        .map(SnapshotDirectory::directory)
        .filter(empty ->
            CheckpointFileNames.parseCheckpointId(empty).orElseThrow()
                < newestIdByJob.getOrDefault(empty.parent(), -1L));
  }

  /// Indexes the file references of all snapshots except those in `excludedDirectories`.
  FileReferenceIndex indexReferencesExcluding(Set<Location> excludedDirectories) {
    return new FileReferenceIndex(
        snapshotDirectories.stream()
            .filter(it -> it.isSnapshot() && !excludedDirectories.contains(it.directory()))
            .toList(),
        listings);
  }

  boolean isInJobDirectory(SnapshotDirectory snapshotDirectory) {
    return scanner.isInJobDirectory(snapshotDirectory);
  }

  /// Whether a job that claimed a snapshot outside a job directory would have been found.
  boolean hasScannedForClaims() {
    return scannedForClaims;
  }

  boolean isRunning(Location jobDirectory) {
    return runningJobs.stream().anyMatch(job -> job.jobId().equals(jobDirectory.name()))
        || jobIdsByRecoverySnapshot.keySet().stream()
            .anyMatch(pathSuffix -> pathSuffix.startsWith(jobDirectory.name() + "/chk-"));
  }

  /// Returns the reason to retain `snapshot` regardless of references to its files, if there is
  /// one.
  Optional<RetentionReason> findRetentionReason(SnapshotDirectory snapshot) {
    String job = jobIdsByRecoverySnapshot.get(getPathSuffix(snapshot.directory()));
    if (snapshot.requireMetadataFile().kind() != FileInfo.Kind.FILE) {
      return Optional.of(new RetentionReason("its _metadata is a link", false));
    }
    if (snapshot.isBeingDeleted()) {
      return Optional.empty();
    }
    if (job != null) {
      return Optional.of(
          new RetentionReason("the running job " + job + " needs it for recovery", false));
    }
    return snapshot.requireSummary().claimable() && !isInJobDirectory(snapshot) && !scannedForClaims
        ? Optional.of(
            new RetentionReason(
                "a job restored from it in claim mode may still use its files, and there is no"
                    + " checkpoint directory to search",
                true))
        : Optional.empty();
  }

  static DeletionRejectedException newRejectionException(String reason, String hint) {
    return new DeletionRejectedException(
        "Nothing is deleted. " + reason.lines().findFirst().orElse("") + "\n" + hint);
  }

  private void addSiblingsIfJob(Location location) {
    if (CheckpointFileNames.isJobDirectory(location, storage.list(location))) {
      roots.add(new SnapshotDirectoryScanner.Root(storage.canonicalize(location.parent()), 1));
    }
  }

  /// A mapped snapshot is written as a sibling of its original, and may have been renamed since.
  private void addSiblingsIfSnapshot() {
    if (!CheckpointFileNames.isCheckpoint(directory)
        && !CheckpointFileNames.isSavepoint(directory)
        && !hasMetadata(directory)) {
      return;
    }
    for (FileInfo entry : storage.list(directory.parent())) {
      Location sibling = entry.location();
      // A savepoint references no files outside its directory.
      if (entry.kind() == FileInfo.Kind.DIRECTORY
          && !CheckpointFileNames.isSavepoint(sibling)
          && (CheckpointFileNames.isMapped(sibling) || hasMetadata(sibling))) {
        roots.add(new SnapshotDirectoryScanner.Root(sibling, 0));
      }
    }
  }

  /// Also false for an inaccessible directory, such as another user's sibling directory in `/tmp`.
  private boolean hasMetadata(Location candidate) {
    try {
      return storage.stat(candidate.resolve(Metadata.FILE_NAME)).isPresent()
          || storage.stat(candidate.resolve(CheckpointFileNames.TOMBSTONE)).isPresent();
    } catch (SnapshotException _) {
      return false;
    }
  }

  private void addCheckpointDirectory(String name, boolean optional) {
    Location checkpoints = Location.parse(name);
    List<Location> existing =
        Stream.concat(Stream.of(checkpoints), EntropyKey.removeFrom(checkpoints, storage).stream())
            .filter(candidate -> storage.stat(candidate).isPresent())
            .map(candidate -> listings.normalizeAuthority(storage.canonicalize(candidate)))
            .toList();
    checkpointRoots.addAll(existing);
    existing.forEach(root ->
        roots.add(
            new SnapshotDirectoryScanner.Root(root, SnapshotDirectoryScanner.UNLIMITED_DEPTH)));
    if (existing.isEmpty() && !optional) {
      throw newRejectionException(
          "The checkpoint directory " + checkpoints + " does not exist, so it cannot be searched.",
          "Correct " + Remedy.Hint.CHECKPOINT_DIRECTORIES.format() + ".");
    }
  }

  /// A job may set a checkpoint directory of its own, which only the cluster reports.
  private void addRecoverySnapshot(String job, String path) {
    Location specified = Location.parse(path);
    Location snapshot =
        specified.name().equals(Metadata.FILE_NAME) ? specified.parent() : specified;
    // The cluster may access the same directory under another mount point or authority.
    jobIdsByRecoverySnapshot.put(getPathSuffix(snapshot), job);
    if (!listings.isOnBaseFileSystem(snapshot)) {
      return;
    }
    Location normalized = listings.normalizeAuthority(snapshot);
    DirectoryListingCache.callIfExists(() -> storage.canonicalize(normalized))
        .ifPresent(canonical -> {
          jobIdsByRecoverySnapshot.put(getPathSuffix(canonical), job);
          roots.add(new SnapshotDirectoryScanner.Root(canonical, 0));
        });
    if (CheckpointFileNames.isCheckpoint(normalized)) {
      DirectoryListingCache.callIfExists(() -> storage.canonicalize(normalized.parent()))
          .ifPresent(canonical -> roots.add(new SnapshotDirectoryScanner.Root(canonical, 0)));
    }
  }

  private static String getPathSuffix(Location snapshot) {
    return snapshot.parent().name() + "/" + snapshot.name();
  }

  private void checkScanComplete() {
    if (!scanner.getFailures().isEmpty()) {
      throw newRejectionException(
          scanner.getFailures().getFirst(),
          "A snapshot there may reference the files to be deleted.");
    }
    Set<Location> matched = new HashSet<>();
    for (SnapshotDirectory snapshotDirectory : snapshotDirectories) {
      // A savepoint references no files outside its directory.
      if (snapshotDirectory.readError() != null
          && (contains(snapshotDirectory.directory())
              || !CheckpointFileNames.isSavepoint(snapshotDirectory.directory()))) {
        throw newRejectionException(
            snapshotDirectory.readError(),
            "It may reference the files to be deleted. Repair it, or move its directory away.");
      }
      if (snapshotDirectory.isSnapshot()) {
        for (FileReference reference : snapshotDirectory.requireSummary().externalReferences()) {
          if (matched.add(reference.directory()) && !isOnScannedFileSystem(reference)) {
            throw newRejectionException(
                "%s refers to %s, which cannot be matched with the file system of %s."
                    .formatted(
                        snapshotDirectory.directory(),
                        reference.getLocation().uri(),
                        directory.uri()),
                "Set HADOOP_CONF_DIR for a nameservice, or declare an alias with "
                    + Remedy.Hint.FILE_SYSTEM_ALIASES.format()
                    + ".");
          }
        }
      }
    }
  }

  private boolean isOnScannedFileSystem(FileReference reference) {
    return listings.isOnBaseFileSystem(reference.directory())
        || roots.stream()
            .anyMatch(root -> storage.isSameFileSystem(root.directory(), reference.directory()));
  }
}
