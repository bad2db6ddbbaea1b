package io.stateward.savepoint.row;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.read.ReadErrors;
import io.stateward.savepoint.read.RecordReadError;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.value.UndecodableException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// The errors of a read: rows that are returned undecoded, and files or key groups that could not
/// be read. It is thread-safe.
public final class Shortfall {
  private static final int MAX_CAUSES = 10_000;

  /// The rows of one state that are undecoded because of one serializer or class.
  ///
  /// @param reason the error message of the first such row
  public record Undecodable(StateRef state, String what, String reason, long rows) {}

  private record Cause(Operator operator, String state, String what) {}

  private final Map<Cause, Undecodable> undecodable = new HashMap<>();
  private final ReadErrors faults = new ReadErrors();

  /// The serializable form of a [Shortfall].
  record SerializedForm(List<UndecodedCount> undecodable, ReadErrors faults)
      implements Serializable {}

  /// @param operator the operator id
  record UndecodedCount(String operator, String state, String what, String reason, long rows)
      implements Serializable {}

  void recordUndecodedRows(Operator operator, State state, UndecodableException exception) {
    recordUndecodedRows(
        operator, state, exception.typeName(), String.valueOf(exception.getMessage()), 1);
  }

  synchronized SerializedForm toSerializedForm() {
    var errorsCopy = new ReadErrors();
    errorsCopy.addAll(faults);
    return new SerializedForm(
        undecodable.values().stream()
            .map(item ->
                new UndecodedCount(
                    item.state.operator().id().toString(),
                    item.state.state().name(),
                    item.what,
                    item.reason,
                    item.rows))
            .toList(),
        errorsCopy);
  }

  void add(SerializedForm notes, Snapshot snapshot) {
    synchronized (this) {
      faults.addAll(notes.faults);
    }
    for (UndecodedCount note : notes.undecodable) {
      Operator operator =
          snapshot.operators().stream()
              .filter(item -> item.id().toString().equals(note.operator))
              .findFirst()
              .orElseThrow();
      State state =
          operator.states().stream()
              .filter(item -> item.name().equals(note.state))
              .findFirst()
              .orElseGet(() -> State.raw(note.state, Scalar.BYTES));
      recordUndecodedRows(operator, state, note.what, note.reason, note.rows);
    }
  }

  private synchronized void recordUndecodedRows(
      Operator operator, State state, String what, String reason, long rows) {
    Cause cause = new Cause(operator, state.name(), what);
    if (undecodable.size() >= MAX_CAUSES && !undecodable.containsKey(cause)) {
      cause = new Cause(operator, state.name(), "other classes");
    }
    Undecodable existing = undecodable.get(cause);
    undecodable.put(
        cause,
        existing == null
            ? new Undecodable(new StateRef(operator, state), cause.what(), reason, rows)
            : new Undecodable(
                existing.state(), existing.what(), existing.reason(), existing.rows() + rows));
  }

  synchronized void addReadError(RecordReadError error) {
    faults.add(error);
  }

  synchronized void addReadError(SnapshotException failure) {
    faults.add(failure);
  }

  /// The fully or partly undecoded rows, in descending order of row count.
  public synchronized List<Undecodable> undecodable() {
    List<Undecodable> all = new ArrayList<>(undecodable.values());
    all.sort(
        Comparator.comparingLong(Undecodable::rows)
            .reversed()
            .thenComparing(entry -> entry.state() + entry.what()));
    return all;
  }

  /// A message for each file or key group whose rows are missing from the result.
  public synchronized List<String> faults() {
    return faults.items().stream().map(ReadErrors.Item::message).toList();
  }

  /// The number of read errors, including duplicates. It increases during each read that fails.
  public synchronized long faultsMet() {
    return faults.getOccurrenceCount();
  }

  public synchronized boolean isEmpty() {
    return undecodable.isEmpty() && faults.isEmpty();
  }
}
