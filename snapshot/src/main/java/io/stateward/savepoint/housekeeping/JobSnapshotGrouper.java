package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.metadata.OperatorId;
import io.stateward.savepoint.storage.Location;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/// Groups snapshots into the series to which retention applies: a job's checkpoints, or its
/// savepoints. `_metadata` contains no job id, so the job is inferred from directory names.
/// Ambiguous snapshots are put in separate series, which retains more of them.
final class JobSnapshotGrouper {
  /// Includes the operator ids, because many jobs have the fixed job id prefix 000000.
  private record SavepointSeries(Location parent, String job, Set<OperatorId> operators) {}

  private record CheckpointSeries(Location jobDirectory) {}

  private JobSnapshotGrouper() {}

  static boolean hasKnownJob(SnapshotDirectory snapshot, DeletionScope scope) {
    return scope.isInJobDirectory(snapshot)
        || CheckpointFileNames.isSavepoint(snapshot.directory());
  }

  /// Returns the snapshots of each series, unordered. A snapshot of an unknown job is its own
  /// series.
  static List<List<SnapshotDirectory>> groupBySeries(DeletionScope scope) {
    Map<Object, List<SnapshotDirectory>> series = new LinkedHashMap<>();
    for (SnapshotDirectory snapshot : scope.listCandidates()) {
      if (snapshot.isSnapshot()) {
        series.computeIfAbsent(getSeriesKey(snapshot, scope), _ -> new ArrayList<>()).add(snapshot);
      }
    }
    return List.copyOf(series.values());
  }

  private static Object getSeriesKey(SnapshotDirectory snapshot, DeletionScope scope) {
    Location directory = snapshot.directory();
    if (scope.isInJobDirectory(snapshot)) {
      return new CheckpointSeries(directory.parent());
    }
    Optional<String> job = CheckpointFileNames.parseSavepointJobIdPrefix(directory);
    return job.isPresent()
        ? new SavepointSeries(directory.parent(), job.get(), snapshot.requireSummary().operators())
        : directory;
  }
}
