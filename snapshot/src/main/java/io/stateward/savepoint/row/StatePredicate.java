package io.stateward.savepoint.row;

import io.stateward.savepoint.header.State;
import java.io.Serializable;
import java.util.function.Predicate;

/// Selects states. To be used on a cluster, it must capture only what can be serialized.
@FunctionalInterface
public interface StatePredicate extends Predicate<State>, Serializable {
  /// The states that pass both.
  default StatePredicate andAlso(StatePredicate other) {
    return state -> test(state) && other.test(state);
  }
}
