package io.stateward.savepoint.io;

import io.stateward.common.Internal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;

/// Runs tasks in parallel, and delivers their results in order on the calling thread.
@Internal
public final class OrderedExecutor {
  private OrderedExecutor() {}

  /// Returns the number of cores, limited to one thread for each 100 MiB of heap.
  public static int getDefaultThreadCount() {
    Runtime runtime = Runtime.getRuntime();
    return Math.clamp(runtime.maxMemory() / (100 << 20), 1, runtime.availableProcessors());
  }

  /// Applies `task` to each item, with at most `4 * threads` results pending. The first failure
  /// cancels the remaining tasks, and none is still running when this returns or throws.
  public static <T, R> void executeInOrder(
      List<T> items, int threads, Function<T, R> task, Consumer<R> results) {
    if (threads == 1 || items.size() <= 1) {
      for (T item : items) {
        results.accept(task.apply(item));
      }
      return;
    }
    Deque<Future<R>> pending = new ArrayDeque<>();
    try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
      try {
        for (T item : items) {
          pending.add(pool.submit(() -> task.apply(item)));
          if (pending.size() >= 4 * threads) {
            results.accept(awaitResult(pending.remove()));
          }
        }
        while (!pending.isEmpty()) {
          results.accept(awaitResult(pending.remove()));
        }
      } finally {
        pending.forEach(future -> future.cancel(false));
      }
    }
  }

  private static <R> R awaitResult(Future<R> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UnreadableSnapshotException("Interrupted while waiting for a task.", e);
    }
  }
}
