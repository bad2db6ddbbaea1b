package io.stateward.savepoint.check;

import io.stateward.common.OperatorSelector;
import io.stateward.flink.job.JobOperator;
import io.stateward.remedy.Remedy;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.metadata.OperatorId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Compares operator names, resolves selectors, and creates the remedies that refer to operators.
final class OperatorNames {
  private OperatorNames() {}

  /// Returns `name` without SQL node numbers. A snapshot before Flink 2.0 has null names, which
  /// match no operator.
  static String normalizeName(@Nullable String name) {
    return name == null ? "" : OperatorSelector.removeNodeNumbers(name);
  }

  static boolean haveSameName(Operator stored, JobOperator operator) {
    return stored.name() != null
        && normalizeName(stored.name()).equals(normalizeName(operator.name()));
  }

  /// Whether `stored` has a name that differs from that of `operator`.
  static boolean haveDifferentNames(Operator stored, JobOperator operator) {
    return stored.name() != null && !haveSameName(stored, operator);
  }

  /// Returns the operator whose uid, name, id or id prefix is `selector`.
  static JobOperator selectOperator(List<JobOperator> operators, String selector) {
    var parsed = new OperatorSelector(selector, OperatorId.ofUid(selector).toString());
    List<JobOperator> matches =
        parsed.selectFrom(
            operators, it -> new OperatorSelector.Candidate(it.id(), it.uid(), it.name()));
    if (matches.size() == 1) {
      return matches.getFirst();
    }
    throw new SelectionException(
        "The job has %s with %s.\nCandidates: %s"
            .formatted(
                matches.isEmpty() ? "no operator" : "several operators",
                parsed.describeMissing(),
                String.join(
                    ", ",
                    (matches.isEmpty() ? operators : matches)
                        .stream()
                            .limit(20)
                            .map(it -> OperatorIdentity.of(it).toString())
                            .toList())));
  }

  /// Returns the rule that restores `stored` into `operator`.
  static Remedy createMapRemedy(Operator stored, JobOperator operator) {
    // A mapping has the form OLD=NEW, so a uid that contains '=' is replaced by the id.
    String storedSelector =
        stored.selector().contains("=") ? stored.id().toString() : stored.selector();
    return new Remedy.MapOperator(storedSelector, OperatorIdentity.of(operator).selector());
  }

  /// Returns the rule that discards the state of `stored`.
  static Remedy createDropRemedy(Operator stored) {
    return new Remedy.DropOperator(stored.selector());
  }
}
