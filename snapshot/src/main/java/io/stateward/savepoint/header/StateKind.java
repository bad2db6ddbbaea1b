package io.stateward.savepoint.header;

import java.util.Locale;

/// The kind of a keyed, operator or raw state.
public enum StateKind {
  VALUE,
  LIST,
  MAP,
  REDUCING,
  AGGREGATING,
  /// Removed in Flink 1.12.
  FOLDING,
  TIMERS,
  OPERATOR_LIST,
  OPERATOR_UNION,
  BROADCAST,
  /// Bytes that an operator wrote directly, with no serializer snapshot.
  RAW;

  /// The name in tables and JSON, such as `operator-list`.
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /// Whether each record belongs to a key.
  public boolean isKeyed() {
    return switch (this) {
      case OPERATOR_LIST, OPERATOR_UNION, BROADCAST, RAW -> false;
      default -> true;
    };
  }
}
