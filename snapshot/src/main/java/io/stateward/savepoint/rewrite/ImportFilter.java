package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.metadata.OperatorId;
import io.stateward.savepoint.row.Rows;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Selects the rows of one state by their columns `operator`, `uid` and `state`. A row is skipped
/// only if it names a state that exists or has another operator id, so that a misspelled name does
/// not lose the row.
final class ImportFilter {
  private record Origin(@Nullable String id, @Nullable String uid, @Nullable String state) {}

  long acceptedCount;

  private final Snapshot snapshot;
  private final StateRef target;
  private final ImportFile file;
  private final Set<Origin> skipped = new HashSet<>();
  private int filteredColumns =
      ImportColumn.OPERATOR.mask | ImportColumn.UID.mask | ImportColumn.STATE.mask;
  private Origin accepted = new Origin(null, null, null);
  private @Nullable String unknownStateReason;
  private long unknownStatePosition = Long.MAX_VALUE;

  ImportFilter(Snapshot snapshot, StateRef target, ImportFile file) {
    this.snapshot = snapshot;
    this.target = target;
    this.file = file;
  }

  /// Disables this filter.
  ImportFilter acceptAllRows() {
    filteredColumns = 0;
    return this;
  }

  boolean acceptsRow(ImportedRow row) {
    boolean isAccepted = !row.hasAnyColumn(filteredColumns) || acceptsOrigin(row);
    acceptedCount += isAccepted ? 1 : 0;
    return isAccepted;
  }

  private boolean acceptsOrigin(ImportedRow row) {
    var origin =
        new Origin(
            row.getText(ImportColumn.OPERATOR),
            row.getText(ImportColumn.UID),
            row.getText(ImportColumn.STATE));
    if (origin.equals(accepted)) {
      return true;
    }
    if (matchesOperator(origin, target.operator())
        && (origin.state == null || origin.state.equals(target.state().name()))) {
      accepted = origin;
      return true;
    }
    if ((unknownStateReason == null || skipped.size() < 2) && skipped.add(origin)) {
      String reason = findUnknownPart(origin);
      if (unknownStateReason == null && reason != null) {
        unknownStateReason = reason;
        unknownStatePosition = row.position;
      }
    }
    return false;
  }

  /// Adds what the filter of another thread has accepted and skipped.
  void addResults(ImportFilter other) {
    acceptedCount += other.acceptedCount;
    skipped.addAll(other.skipped);
    if (other.unknownStatePosition < unknownStatePosition) {
      unknownStateReason = other.unknownStateReason;
      unknownStatePosition = other.unknownStatePosition;
    }
  }

  /// Whether all skipped rows name the same state.
  boolean hasSkippedOneState() {
    return skipped.size() == 1;
  }

  /// Throws if a skipped row names an unknown state.
  void rejectUnknownState() {
    if (unknownStateReason != null) {
      throw file.newRejection(unknownStatePosition, unknownStateReason);
    }
  }

  private @Nullable String findUnknownPart(Origin origin) {
    if (origin.id != null && OperatorId.parse(origin.id).isEmpty()) {
      return "column 'operator': expected 32 hexadecimal digits, but got '" + origin.id + "'";
    }
    if (origin.id != null && !matchesOperator(origin, target.operator())) {
      return null;
    }
    List<Operator> operators =
        snapshot.operators().stream()
            .filter(operator -> matchesOperator(origin, operator))
            .toList();
    if (operators.isEmpty()) {
      return "column 'uid': no operator has the uid '" + origin.uid + "'";
    }
    boolean isKnown =
        origin.state == null
            || origin.state.equals(Rows.COORDINATOR)
            || operators.stream()
                .flatMap(operator -> operator.states().stream())
                .anyMatch(state -> state.name().equals(origin.state));
    return isKnown ? null : "column 'state': no state is named '" + origin.state + "'";
  }

  private static boolean matchesOperator(Origin origin, Operator operator) {
    boolean matchesUid = origin.uid != null && OperatorId.ofUid(origin.uid).equals(operator.id());
    return origin.id == null
        ? origin.uid == null || matchesUid
        : origin.id.equalsIgnoreCase(operator.id().toString()) || matchesUid;
  }
}
