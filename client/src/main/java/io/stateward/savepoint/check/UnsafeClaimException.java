package io.stateward.savepoint.check;

import java.io.IOException;
import org.apache.flink.core.execution.RecoveryClaimMode;

/// A job would claim a snapshot while its own checkpoints are temporary, so it was not submitted.
public final class UnsafeClaimException extends IOException {
  private static final long serialVersionUID = 1L;

  private final String missingSettings;

  UnsafeClaimException(String snapshot, RecoveryClaimMode mode, String missingSettings) {
    super(
        "cannot restore %s in claim mode %s: the job's checkpoints are temporary; nothing was submitted"
            .formatted(snapshot, mode.name()));
    this.missingSettings = missingSettings;
  }

  /// The configuration keys that would make the claim safe, joined by "and".
  public String getMissingSettings() {
    return missingSettings;
  }
}
