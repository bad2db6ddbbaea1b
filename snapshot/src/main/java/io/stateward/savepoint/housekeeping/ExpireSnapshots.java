package io.stateward.savepoint.housekeeping;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Deletes the snapshots that a [RetentionPolicy] does not retain, and the files that only they
/// reference.
public final class ExpireSnapshots {
  private static final Comparator<SnapshotDirectory> BY_ID =
      Comparator.comparingLong(snapshot -> snapshot.requireSummary().checkpointId());
  private static final Comparator<SnapshotDirectory> BY_TIME =
      Comparator.comparing(snapshot -> snapshot.requireMetadataFile().modified());

  private final DeletionScope scope;
  private final Predicate<Location> deletable;
  private final Map<Location, DeletionPlan.Decision> decisions = new LinkedHashMap<>();
  private final Map<Location, SnapshotDirectory> snapshotsToDelete = new LinkedHashMap<>();

  private ExpireSnapshots(DeletionScope scope, Predicate<Location> deletable) {
    this.scope = scope;
    this.deletable = deletable;
  }

  /// Plans the deletion of the expired snapshots below `directory`, or throws if that is unsafe.
  public static DeletionOperation plan(
      String directory, RetentionPolicy retention, DeletionOptions options, Storage storage) {
    return new DeletionOperation(
        storage,
        deletable ->
            new ExpireSnapshots(
                    new DeletionScope(
                        storage,
                        directory,
                        SnapshotDirectoryScanner.UNLIMITED_DEPTH,
                        false,
                        options),
                    deletable)
                .createPlan(retention));
  }

  private DeletionPlan createPlan(RetentionPolicy retention) {
    JobSnapshotGrouper.groupBySeries(scope)
        .forEach(series -> applyRetentionPolicy(series, retention));
    for (SnapshotDirectory candidate : scope.listCandidates()) {
      if (candidate.isBeingDeleted()) {
        SnapshotListing.Entry entry = SnapshotListing.createEntry(candidate, scope.listings());
        recordDecision(candidate, entry, Optional.empty(), "its deletion was cut short");
      }
    }
    retainReferencedSnapshots();
    List.copyOf(snapshotsToDelete.keySet()).stream()
        .filter(deletable.negate())
        .forEach(directory -> retainSnapshot(directory, "it was not in the first plan"));
    FileReferenceIndex referenceIndex = retainReferencedSnapshots();
    Set<FileInfo> files = new LinkedHashSet<>();
    for (SnapshotDirectory snapshot : snapshotsToDelete.values()) {
      files.addAll(scope.listExclusiveFiles(snapshot));
      findSharedFiles(snapshot)
          .filter(file -> referenceIndex.findReferrer(file).isEmpty())
          .forEach(files::add);
    }
    return new DeletionPlan(
        scope.directory(),
        List.copyOf(decisions.values()),
        snapshotsToDelete.values().stream().map(SnapshotDirectory::requireMetadataFile).toList(),
        List.copyOf(files),
        Stream.concat(snapshotsToDelete.keySet().stream(), scope.findSupersededEmptyDirectories())
            .toList(),
        List.of());
  }

  /// Neither order is reliable alone: checkpoint ids decrease when a job with a fixed id is rolled
  /// back, and modification times change when files are copied. A snapshot is therefore retained if
  /// either order retains it.
  private void applyRetentionPolicy(List<SnapshotDirectory> series, RetentionPolicy retention) {
    Map<Location, SnapshotListing.Entry> entries = new HashMap<>();
    series.forEach(
        it -> entries.put(it.directory(), SnapshotListing.createEntry(it, scope.listings())));
    List<SnapshotDirectory> byId =
        series.stream().sorted(BY_ID.thenComparing(BY_TIME)).toList().reversed();
    List<SnapshotDirectory> byTime =
        series.stream().sorted(BY_TIME.thenComparing(BY_ID)).toList().reversed();
    Map<Location, String> keptById = findRetentionReasons(byId, entries, retention);
    Map<Location, String> keptByTime = findRetentionReasons(byTime, entries, retention);
    for (SnapshotDirectory snapshot : byId) {
      Location directory = snapshot.directory();
      Optional<String> reason =
          JobSnapshotGrouper.hasKnownJob(snapshot, scope)
              ? combineReasons(keptById.get(directory), keptByTime.get(directory))
              : Optional.of("its directory does not say which job it is of");
      recordDecision(snapshot, requireNonNull(entries.get(directory)), reason, "no rule keeps it");
    }
  }

  /// Returns the reason for each snapshot that `retention` retains, keyed by its directory.
  private static Map<Location, String> findRetentionReasons(
      List<SnapshotDirectory> newestFirst,
      Map<Location, SnapshotListing.Entry> entries,
      RetentionPolicy retention) {
    Map<Location, String> reasons = new HashMap<>();
    int newerCount = 0;
    for (SnapshotDirectory snapshot : newestFirst) {
      SnapshotListing.Entry entry = requireNonNull(entries.get(snapshot.directory()));
      boolean complete = entry.status() == SnapshotListing.Status.COMPLETE;
      String kind =
          CheckpointFileNames.isCheckpoint(snapshot.directory()) ? "checkpoint" : "savepoint";
      retention
          .findRetentionReason(
              kind, complete, newerCount, snapshot.requireMetadataFile().modified())
          .ifPresent(reason -> reasons.put(snapshot.directory(), reason));
      newerCount += complete ? 1 : 0;
    }
    return reasons;
  }

  private static Optional<String> combineReasons(@Nullable String byId, @Nullable String byTime) {
    if (byId == null) {
      return Optional.ofNullable(byTime).map(reason -> reason + ", by modification time");
    }
    return Optional.of(byId.equals(byTime) ? byId : byId + ", by checkpoint id");
  }

  private void recordDecision(
      SnapshotDirectory snapshot,
      SnapshotListing.Entry entry,
      Optional<String> policyReason,
      String deletionReason) {
    Location directory = snapshot.directory();
    Optional<String> retentionReason =
        policyReason.or(() ->
            scope.findRetentionReason(snapshot).map(DeletionScope.RetentionReason::description));
    decisions.put(
        directory,
        new DeletionPlan.Decision(
            entry, retentionReason.isEmpty(), retentionReason.orElse(deletionReason)));
    if (retentionReason.isEmpty()) {
      snapshotsToDelete.put(directory, snapshot);
    }
  }

  /// Retains each snapshot whose exclusive files a retained snapshot references, until a fixed
  /// point is reached. Returns the references of the retained snapshots.
  private FileReferenceIndex retainReferencedSnapshots() {
    while (true) {
      FileReferenceIndex referenceIndex =
          scope.indexReferencesExcluding(snapshotsToDelete.keySet());
      int initialCount = snapshotsToDelete.size();
      for (SnapshotDirectory snapshot : List.copyOf(snapshotsToDelete.values())) {
        referenceIndex
            .findReferrerOfAny(scope.listExclusiveFiles(snapshot))
            .ifPresent(referrer ->
                retainSnapshot(snapshot.directory(), referrer + " still uses its files"));
      }
      if (snapshotsToDelete.size() == initialCount) {
        return referenceIndex;
      }
    }
  }

  private void retainSnapshot(Location directory, String reason) {
    snapshotsToDelete.remove(directory);
    decisions.computeIfPresent(
        directory, (_, decision) -> new DeletionPlan.Decision(decision.snapshot(), false, reason));
  }

  /// Returns the files in `shared` directories that are deletion candidates with `snapshot`. In a
  /// copied or moved job directory all references point outside it, and only the files of the same
  /// names inside it are candidates.
  private Stream<FileInfo> findSharedFiles(SnapshotDirectory snapshot) {
    if (!scope.isInJobDirectory(snapshot)) {
      return Stream.empty();
    }
    Location shared = snapshot.directory().parent().resolve(CheckpointFileNames.SHARED);
    DirectoryListingCache listings = scope.listings();
    List<FileReference> references = snapshot.requireSummary().externalReferences();
    EntropyPattern entropy = snapshot.requireSummary().entropy();
    if (entropy != null && entropy.conclusive()) {
      return references.stream()
          .filter(reference -> listings.isOnBaseFileSystem(reference.directory()))
          .flatMap(reference -> listings.findEntry(reference).stream())
          .filter(CheckpointFileNames::isDataFile)
          .filter(file ->
              entropy
                  .removeEntropy(file.location())
                  .filter(withoutEntropy ->
                      scope.contains(withoutEntropy)
                          && isDeletableSharedDirectory(withoutEntropy.parent()))
                  .isPresent());
    }
    boolean atOriginalPath =
        references.stream()
            .map(FileReference::directory)
            .distinct()
            .anyMatch(referencedDirectory ->
                (referencedDirectory.path() + "/").startsWith(shared.path() + "/"));
    return references.stream()
        .map(reference -> {
          Location referencedDirectory = reference.directory();
          Location localDirectory =
              CheckpointFileNames.isMerged(referencedDirectory)
                  ? shared.resolve(referencedDirectory.name())
                  : shared;
          return atOriginalPath ? reference : reference.withDirectory(localDirectory);
        })
        .flatMap(reference -> listings.findEntry(reference).stream())
        .filter(file -> CheckpointFileNames.isDataFile(file) && scope.contains(file.location()))
        .filter(file -> isDeletableSharedDirectory(file.location().parent()));
  }

  /// Excludes the merged files of a running job, which may append to one that no checkpoint
  /// references.
  private boolean isDeletableSharedDirectory(Location directory) {
    boolean merged = CheckpointFileNames.isMerged(directory);
    Location shared = merged ? directory.parent() : directory;
    return shared.name().equals(CheckpointFileNames.SHARED)
        && scope.scanner().isJobDirectory(shared.parent())
        && !(merged && scope.isRunning(shared.parent()));
  }
}
