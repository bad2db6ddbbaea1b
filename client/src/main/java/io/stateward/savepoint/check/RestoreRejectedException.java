package io.stateward.savepoint.check;

import java.io.IOException;
import java.util.List;

/// A check found errors, so the job was not submitted.
public final class RestoreRejectedException extends IOException {
  private static final long serialVersionUID = 1L;

  private final transient List<RestoreFinding> findings;

  RestoreRejectedException(String message, List<RestoreFinding> findings) {
    super(message);
    this.findings = List.copyOf(findings);
  }

  /// The check's findings, of which at least one is an error.
  public List<RestoreFinding> getFindings() {
    return findings;
  }
}
