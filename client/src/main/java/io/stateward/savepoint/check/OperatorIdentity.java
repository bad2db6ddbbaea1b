package io.stateward.savepoint.check;

import io.stateward.flink.job.JobOperator;
import io.stateward.savepoint.Operator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The identity of an operator, in a snapshot or in a job.
public record OperatorIdentity(String id, @Nullable String uid, @Nullable String name) {
  /// The identity of a snapshot's operator.
  public static OperatorIdentity of(Operator stored) {
    return new OperatorIdentity(stored.id().toString(), stored.uid(), stored.name());
  }

  /// The identity of a job's operator.
  public static OperatorIdentity of(JobOperator operator) {
    return new OperatorIdentity(operator.id(), operator.uid(), operator.name());
  }

  /// Returns the uid, or else the id: a selector that is never ambiguous.
  public String selector() {
    return Objects.requireNonNullElse(uid, id);
  }

  /// Its uid or id, and its name.
  @Override
  public String toString() {
    return name == null ? selector() : selector() + " (" + name + ")";
  }
}
