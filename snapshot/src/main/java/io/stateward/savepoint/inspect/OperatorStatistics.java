package io.stateward.savepoint.inspect;

import io.stateward.savepoint.Operator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The scan statistics of one operator.
///
/// @param states in the order of [Operator#states()]
/// @param keyGroups null if it has no keyed state
public record OperatorStatistics(
    Operator operator, List<StateStatistics> states, Skew subtasks, @Nullable Skew keyGroups) {
  /// The minimum ratio of the largest subtask to the mean that counts as skew.
  private static final double SUBTASK_SKEW_RATIO = 1.5;

  /// The minimum ratio for key groups, which rescaling cannot split.
  private static final double KEY_GROUP_SKEW_RATIO = 10;

  /// Below this size, an operator's skew is not significant.
  private static final long MIN_SKEW_BYTES = 1 << 20;

  /// The distribution over subtasks, if its skew is significant.
  public Optional<Skew> findSubtaskSkew() {
    return Optional.of(subtasks).filter(skew -> isSignificant(skew, SUBTASK_SKEW_RATIO));
  }

  /// The distribution over key groups, if its skew is significant.
  public Optional<Skew> findKeyGroupSkew() {
    return Optional.ofNullable(keyGroups).filter(skew -> isSignificant(skew, KEY_GROUP_SKEW_RATIO));
  }

  private static boolean isSignificant(Skew skew, double minRatio) {
    return skew.getTotalBytes() >= MIN_SKEW_BYTES && skew.getMaxToMeanRatio() >= minRatio;
  }
}
