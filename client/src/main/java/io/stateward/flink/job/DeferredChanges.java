package io.stateward.flink.job;

import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.flink.util.TemporaryClassLoaderContext;

/// The changes that a SQL script has requested outside its session, in order, and not yet made.
///
/// A script is planned once, because Flink numbers plan nodes per process and derives operator ids
/// from those numbers. So a check cannot use a separate dry run: the changes are queued here, and
/// are either applied before the job is submitted or never.
final class DeferredChanges {
  /// One write to a file, a catalog or an external system.
  @FunctionalInterface
  interface Change {
    void apply() throws Exception;
  }

  private record Entry(String position, ClassLoader classLoader, Change change) {}

  private final Queue<Entry> entries = new ArrayDeque<>();
  private boolean enabled;
  private String position = "";

  /// Makes scripts defer their changes. Otherwise they execute each statement as Flink does.
  synchronized void enable() {
    enabled = true;
  }

  synchronized boolean isEnabled() {
    return enabled;
  }

  synchronized boolean isEmpty() {
    return entries.isEmpty();
  }

  /// Sets the script name and line that are reported if a subsequently added change fails.
  synchronized void setPosition(String position) {
    this.position = position;
  }

  synchronized void add(Change change) {
    entries.add(new Entry(position, Thread.currentThread().getContextClassLoader(), change));
  }

  /// Applies and removes each change. A failure discards those after it.
  synchronized void applyAll() throws JobException, InterruptedException {
    for (Entry entry = entries.poll(); entry != null; entry = entries.poll()) {
      try (var _ = TemporaryClassLoaderContext.of(entry.classLoader())) {
        entry.change().apply();
      } catch (InterruptedException e) {
        entries.clear();
        throw e;
      } catch (Exception e) {
        entries.clear();
        throw JobException.withRootCause(entry.position(), e);
      }
    }
  }
}
