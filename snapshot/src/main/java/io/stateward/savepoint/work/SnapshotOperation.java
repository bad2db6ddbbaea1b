package io.stateward.savepoint.work;

import io.stateward.common.Internal;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.value.UserClasses;
import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongConsumer;

/// An operation on a snapshot, as tasks that can run in any process, in any order, and more than
/// once.
@Internal
public interface SnapshotOperation<R extends Serializable> extends Serializable {
  /// The approximate maximum number of tasks, which bounds the total size of their results.
  int MAX_TASK_COUNT = 2048;

  /// One task.
  ///
  /// @param bytes the estimated number of bytes that it reads
  /// @param work runs the task, and reports the processed bytes to its argument incrementally
  record Task<R>(long bytes, Function<LongConsumer, R> work) {}

  /// The tasks, which must be the same in every process that opens the snapshot.
  List<Task<R>> createTasks(Snapshot snapshot, UserClasses classes);

  /// Whether the tasks need DuckDB.
  default boolean usesSql() {
    return false;
  }
}
