package io.stateward.state.compaction;

import io.stateward.state.rocks.BackgroundThreads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/// The thread that runs a store's scheduled compactions. It is not the writer thread, so neither a
/// compaction nor its planning delays a flush or a checkpoint.
public final class CompactionThread implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(CompactionThread.class.getName());

  private final ScheduledExecutorService executor =
      BackgroundThreads.createExecutor("stateward-compaction");
  private final List<Runnable> tasks = new CopyOnWriteArrayList<>();
  private final AtomicBoolean hasPendingRun = new AtomicBoolean();
  private final Duration period;

  public CompactionThread(Duration period) {
    this.period = period;
    var _ =
        executor.scheduleWithFixedDelay(
            this::runTasks, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
  }

  /// Adds a task that runs once in each period.
  public void addTask(Runnable task) {
    tasks.add(task);
  }

  /// Runs the tasks once more, without waiting for the period to end.
  public void runTasksSoon() {
    if (hasPendingRun.compareAndSet(false, true)) {
      executor.execute(this::runTasks);
    }
  }

  /// A failure is logged. It must not reach the executor, which would silently cancel all later
  /// runs.
  private void runTasks() {
    hasPendingRun.set(false);
    for (Runnable task : tasks) {
      if (executor.isShutdown()) {
        return;
      }
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        LOG.log(
            System.Logger.Level.WARNING,
            "A compaction of the state store failed, and will be retried in " + period,
            e);
      }
    }
  }

  /// Waits for the running task.
  @Override
  public void close() {
    BackgroundThreads.shutDownAndWait(executor);
  }
}
