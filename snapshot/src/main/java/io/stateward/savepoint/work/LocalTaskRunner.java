package io.stateward.savepoint.work;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.value.UserClasses;
import java.io.Serializable;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/// Runs tasks on threads of this process.
final class LocalTaskRunner implements TaskRunner {
  @Override
  public <R extends Serializable> void run(
      Snapshot snapshot,
      UserClasses classes,
      SnapshotOperation<R> operation,
      ProgressListener progress,
      Consumer<R> results) {
    List<SnapshotOperation.Task<R>> tasks =
        operation.createTasks(snapshot, snapshot.usable(classes));
    LongConsumer progressCounter =
        progress.counter(tasks.stream().mapToLong(SnapshotOperation.Task::bytes).sum());
    OrderedExecutor.executeInOrder(
        tasks,
        OrderedExecutor.getDefaultThreadCount(),
        task -> task.work().apply(progressCounter),
        results);
  }
}
