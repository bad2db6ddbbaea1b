package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.EditRejectedException;
import io.stateward.savepoint.metadata.SubtaskEntry;

/// Rejects an operator whose state cannot be rewritten without loss.
final class RewritePreconditions {
  private RewritePreconditions() {}

  static EditRejectedException newRejectionException(OperatorPlan plan, String reason) {
    return new EditRejectedException(
        "Cannot rewrite " + plan.operator.label() + ": " + reason + ".");
  }

  /// Checks the preconditions that can be evaluated from the state headers.
  static void checkOperator(OperatorPlan plan) {
    Operator operator = plan.operator;
    if (!operator.problems().isEmpty()) {
      throw operator.problems().getFirst();
    }
    if (plan.changesKeyGroups()
        && operator.entry().subtasks().stream().anyMatch(SubtaskEntry::finished)) {
      throw newRejectionException(
          plan, "some of its subtasks have finished, and cannot be assigned keys");
    }
    for (StatePartition partition : operator.parts()) {
      if (plan.requiresRewrite(partition)
          && partition.states().stream().anyMatch(state -> state.kind() == StateKind.RAW)) {
        throw newRejectionException(plan, "it has raw state, which can only be copied unmodified");
      }
      // Before 1.13, a job with timers on the heap reads them only from raw keyed state.
      if (partition instanceof StatePartition.RawKeyed
          && plan.requiresRewrite(partition)
          && plan.keepsBackendLayout) {
        throw newRejectionException(
            plan,
            "the edit moves its timers out of raw state, and Flink 1.12 or earlier would lose them."
                + "\nRequest a canonical savepoint, which Flink 1.13 or later restores");
      }
      if (partition instanceof StatePartition.Keyed keyed
          && keyed.heap()
          && !plan.keepsBackendLayout
          && partition.states().stream()
              .filter(plan::retainsState)
              .anyMatch(RewritePreconditions::hasUnknownKeyLayout)) {
        throw newRejectionException(
            plan,
            "its canonical layout depends on its custom key or namespace serializer.\nTake a canonical savepoint, and rewrite that");
      }
    }
  }

  private static boolean hasUnknownKeyLayout(State state) {
    return KeyLayout.of(state) == KeyLayout.UNKNOWN;
  }
}
