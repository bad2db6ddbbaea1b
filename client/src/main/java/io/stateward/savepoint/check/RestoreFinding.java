package io.stateward.savepoint.check;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// An error or a warning about a restore.
///
/// @param subject the operator that it concerns; null if it concerns the snapshot as a whole
/// @param message the consequence and its cause
/// @param fix how to resolve it
public record RestoreFinding(
    Severity severity, Code code, @Nullable OperatorIdentity subject, String message, String fix) {

  /// An error prevents the restore; a warning does not.
  public enum Severity {
    ERROR,
    WARNING;

    /// Its name in output.
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /// The kind of finding.
  public enum Code {
    UNCLAIMED_STATE,
    WRONG_OPERATOR,
    MAX_PARALLELISM,
    KEY_TYPE,
    MISSING_FILE,
    BACKEND,
    FLINK_VERSION,
    IN_FLIGHT_DATA,
    INCOMPATIBLE_SERIALIZER,
    UNREADABLE_VALUE,
    CHANGED_SEMANTICS,
    CONNECTOR_STATE,
    FINISHED_OPERATOR,
    UNUSED_STATE,
    MIGRATION,
    EXPIRED_STATE,
    TTL_CHANGE,
    TTL_SETTING,
    STARTS_EMPTY,
    MISSING_UID,
    UNVERIFIED,
    IGNORED_OPTION;

    /// Its name in output, such as `unclaimed-state`.
    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  static RestoreFinding error(
      Code code, @Nullable OperatorIdentity subject, String message, String fix) {
    return new RestoreFinding(Severity.ERROR, code, subject, message, fix);
  }

  static RestoreFinding warning(
      Code code, @Nullable OperatorIdentity subject, String message, String fix) {
    return new RestoreFinding(Severity.WARNING, code, subject, message, fix);
  }

  /// Whether this finding prevents the restore.
  public boolean isError() {
    return severity == Severity.ERROR;
  }
}
