package io.stateward.savepoint.read;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.value.UndecodableException;

/// An error that made a cursor skip records.
///
/// @param location a description of the affected key groups or state
/// @param cause a [SnapshotException], or an `UndecodableException` if a format without lengths
///   contains a value that requires the job's classes
public record RecordReadError(
    Operator operator, int subtask, String location, RuntimeException cause) {
  /// Throws this error as an exception, for callers that cannot tolerate skipped records.
  @SuppressWarnings("DoNotCallSuggester") // Used as the fail-fast error handler.
  public void throwException() {
    throw cause instanceof SnapshotException failure
        ? failure
        : new UnreadableSnapshotException(formatMessage(), cause);
  }

  public String formatMessage() {
    String prefix = "Operator " + operator.label() + ", subtask " + subtask + ", " + location;
    return cause instanceof UndecodableException undecodable
        ? prefix
            + ": cannot skip a value of "
            + undecodable.typeName()
            + ", because this format stores no value lengths; "
            + undecodable.getMessage()
        : prefix + ": " + cause.getMessage();
  }
}
