package io.stateward.savepoint.diff;

import java.util.Locale;

/// How an operator, state or row differs between the first snapshot and the second.
public enum ChangeType {
  ADDED,
  REMOVED,
  CHANGED,
  SAME;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
