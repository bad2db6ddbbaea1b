package io.stateward.savepoint;

import io.stateward.savepoint.header.State;

/// A state, with the operator that owns it.
public record StateRef(Operator operator, State state) {
  /// Returns the selector `OPERATOR/STATE`.
  @Override
  public String toString() {
    return operator.selector() + "/" + state.name();
  }
}
