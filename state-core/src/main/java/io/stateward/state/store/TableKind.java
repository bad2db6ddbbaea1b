package io.stateward.state.store;

/// How a table's rows are laid out.
public enum TableKind {
  /// A row is one value.
  VALUE,

  /// A row is a list's elements, with a comma between them.
  LIST,

  /// A row is one map entry. Its value starts with a byte that is 1 for null.
  MAP,

  /// A row is only a key, such as a timer.
  SET
}
