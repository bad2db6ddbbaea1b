package io.stateward.savepoint.housekeeping;

import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Selects the snapshots to retain, separately for each job's checkpoints and savepoints. A
/// snapshot is retained if any rule matches it.
///
/// @param retainedCount the number of newest complete snapshots to retain; the newest is always
///   retained
/// @param since snapshots written after this time are retained; null disables the rule
/// @param cutoff snapshots written after this time are below the minimum age, and are retained
public record RetentionPolicy(int retainedCount, @Nullable Instant since, Instant cutoff) {
  /// Returns the reason to retain a snapshot, or empty if no rule matches.
  ///
  /// @param kind `checkpoint` or `savepoint`
  /// @param newerCount the number of newer complete snapshots of the same job and kind
  Optional<String> findRetentionReason(
      String kind, boolean complete, int newerCount, Instant modificationTime) {
    if (newerCount == 0) {
      return Optional.of(
          complete ? "the job's newest complete " + kind : "no complete " + kind + " is newer");
    }
    if (newerCount < retainedCount) {
      return Optional.of("among the last " + retainedCount);
    }
    if (since != null && modificationTime.isAfter(since)) {
      return Optional.of("within the period to keep");
    }
    return modificationTime.isAfter(cutoff)
        ? Optional.of("younger than the minimum age")
        : Optional.empty();
  }
}
