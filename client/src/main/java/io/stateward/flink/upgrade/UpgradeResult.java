package io.stateward.flink.upgrade;

import java.util.Optional;

/// The result of an upgrade, after the old job was stopped. Each `reason` is why the new job
/// failed.
public sealed interface UpgradeResult {
  /// The new job has completed a checkpoint, or has finished.
  record Upgraded(String jobId) implements UpgradeResult {}

  /// The new job ended after `checkpoint`, so restoring the savepoint would commit output twice.
  record FailedAfterCheckpoint(String reason, String checkpoint) implements UpgradeResult {}

  /// The new job committed nothing, and there is no rollback program. No job is running.
  record FailedBeforeCheckpoint(String reason, String savepoint) implements UpgradeResult {}

  /// The new job committed nothing, and the rollback job `jobId` runs from `savepoint`.
  record RolledBack(String reason, String savepoint, String jobId) implements UpgradeResult {}

  /// The new job committed nothing, and the rollback job `jobId` was submitted but has not started.
  record RollbackFailed(String reason, String jobId, Optional<String> rollbackFailure)
      implements UpgradeResult {}
}
