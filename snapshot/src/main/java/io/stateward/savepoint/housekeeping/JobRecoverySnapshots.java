package io.stateward.savepoint.housekeeping;

import java.util.List;
import java.util.Map;

/// The snapshots that one job would recover from.
///
/// @param snapshots the job's retained checkpoints or, before its first checkpoint, the snapshot
///   that it was restored from
public record JobRecoverySnapshots(String jobId, List<String> snapshots) {
  /// One record for each entry of `snapshotsByJobId`.
  public static List<JobRecoverySnapshots> of(Map<String, List<String>> snapshotsByJobId) {
    return snapshotsByJobId.entrySet().stream()
        .map(job -> new JobRecoverySnapshots(job.getKey(), job.getValue()))
        .toList();
  }
}
