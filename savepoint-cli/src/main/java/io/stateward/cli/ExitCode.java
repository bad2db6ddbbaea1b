package io.stateward.cli;

/// The exit codes of the process.
public enum ExitCode {
  /// Success. For a check or comparison, a positive result.
  OK(0),
  /// A negative result: not restorable, corrupt, different, key not found, or rows not decoded.
  NO(1),
  /// Invalid arguments.
  USAGE(2),
  /// The operation failed: for example a missing path, an unreachable cluster or a failed job.
  FAILED(3);

  private final int value;

  ExitCode(int value) {
    this.value = value;
  }

  public int value() {
    return value;
  }

  /// Returns [#OK] if `isPositive`, and [#NO] otherwise.
  public static ExitCode of(boolean isPositive) {
    return isPositive ? OK : NO;
  }
}
