package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.value.UserClasses;

/// An edit that is applied to each row of one state. It receives the stored row, regardless of
/// other edits.
interface RowEdit {
  void apply(EditableRow row);

  /// Whether it must see the rows on one thread, in the order of `dump`.
  default boolean isSequential() {
    return false;
  }

  /// Runs before a task's first row.
  default void beginTask(UserClasses classes) {}

  /// Runs after a task's last row, and may throw to reject the result.
  default void endTask() {}
}
