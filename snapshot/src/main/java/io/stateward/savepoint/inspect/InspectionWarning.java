package io.stateward.savepoint.inspect;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.metadata.OffsetIndex;
import io.stateward.savepoint.metadata.OperatorStateHandle;
import io.stateward.savepoint.type.StoredType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// A property of a snapshot that can make a later restore or upgrade fail.
///
/// @param code `no-uid`, `kryo` or `swollen-union`
/// @param state null if it concerns the whole operator
public record InspectionWarning(
    String code, Operator operator, @Nullable String state, String message) {
  private static final long UNION_ELEMENT_THRESHOLD = 10_000;
  private static final long UNION_BYTES_THRESHOLD = 1 << 20;

  public static List<InspectionWarning> findWarnings(Snapshot snapshot) {
    List<InspectionWarning> warnings = new ArrayList<>();
    for (Operator operator : snapshot.operators()) {
      // Snapshots from before Flink 2.0 do not record uids, so the check is skipped for them.
      if (snapshot.metadata().recordsUids() && operator.uid() == null && hasState(operator)) {
        warnings.add(
            new InspectionWarning(
                "no-uid",
                operator,
                null,
                "has state but no uid, so a change to the job can lose its state or give it to another operator."
                    + " Set uid() on it; in SQL, run a compiled plan."));
      }
      StoredType key = operator.keyType();
      if (key != null) {
        checkKryoUsage(operator, null, "its key", key.findKryoClasses(), warnings);
      }
      for (State state : operator.states()) {
        if (state.kind() != StateKind.TIMERS) {
          checkKryoUsage(
              operator,
              state.name(),
              "state '" + state.name() + "'",
              state.type().findKryoClasses(),
              warnings);
        }
        if (state.kind() == StateKind.OPERATOR_UNION) {
          checkUnionStateSize(operator, state.name(), warnings);
        }
      }
    }
    return List.copyOf(warnings);
  }

  private static boolean hasState(Operator operator) {
    return operator.entry().coordinator() != null || !operator.states().isEmpty();
  }

  private static void checkKryoUsage(
      Operator operator,
      @Nullable String state,
      String subject,
      List<String> classes,
      List<InspectionWarning> warnings) {
    if (!classes.isEmpty()) {
      warnings.add(
          new InspectionWarning(
              "kryo",
              operator,
              state,
              "stores "
                  + subject
                  + " with Kryo ("
                  + String.join(", ", classes)
                  + "), which cannot evolve and whose format changed in Flink 2.0. Use a POJO, a record or Avro."));
    }
  }

  private static void checkUnionStateSize(
      Operator operator, String state, List<InspectionWarning> warnings) {
    long elements = 0;
    long bytes = 0;
    for (StatePartition partition : operator.parts()) {
      if (partition instanceof StatePartition.NonKeyed nonKeyed && nonKeyed.header() != null) {
        for (OperatorStateHandle.Entry entry : nonKeyed.handle().states()) {
          if (entry.name().equals(state)) {
            elements += entry.offsets().length;
            bytes += OffsetIndex.of(nonKeyed.handle()).getStateLength(entry);
          }
        }
      }
    }
    if (elements >= UNION_ELEMENT_THRESHOLD || bytes >= UNION_BYTES_THRESHOLD) {
      warnings.add(
          new InspectionWarning(
              "swollen-union",
              operator,
              state,
              String.format(
                  Locale.ROOT,
                  "has %,d elements (%,d bytes) in the union state '%s'. A restore sends all of them to every"
                      + " subtask; keep only each subtask's own, or use list state.",
                  elements,
                  bytes,
                  state)));
    }
  }
}
