package io.stateward.savepoint.io;

/// Receives the progress of one task, and is closed when that task ends or fails.
public interface ProgressScope extends ProgressListener, AutoCloseable {
  /// Ignores all progress.
  ProgressScope SILENT = (_, _) -> {};

  @Override
  default void close() {}
}
