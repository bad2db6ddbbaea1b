package io.stateward.savepoint.work;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.value.UserClasses;
import java.io.Serializable;
import java.util.function.Consumer;

/// Runs the tasks of a [SnapshotOperation].
public interface TaskRunner {
  /// Runs tasks on threads of this process.
  TaskRunner LOCAL = new LocalTaskRunner();

  /// Passes each task's result to `results`, in task order and on the caller's thread. It rethrows
  /// the exception of a failed task.
  <R extends Serializable> void run(
      Snapshot snapshot,
      UserClasses classes,
      SnapshotOperation<R> operation,
      ProgressListener progress,
      Consumer<R> results);
}
