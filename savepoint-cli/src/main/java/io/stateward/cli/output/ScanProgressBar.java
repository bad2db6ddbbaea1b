package io.stateward.cli.output;

import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.ProgressScope;
import org.jspecify.annotations.Nullable;

/// A progress bar that is visible only during a scan, so that results can be printed between scans.
public final class ScanProgressBar implements ProgressListener, AutoCloseable {
  private final CommandConsole console;
  private final String task;
  private @Nullable ProgressScope bar;

  public ScanProgressBar(CommandConsole console, String task) {
    this.console = console;
    this.task = task;
  }

  @Override
  public synchronized void update(long done, long total) {
    if (done >= total) {
      close();
      return;
    }
    if (bar == null) {
      bar = console.startProgress(task, ProgressUnit.BYTES);
    }
    bar.update(done, total);
  }

  @Override
  public synchronized void close() {
    if (bar != null) {
      bar.close();
      bar = null;
    }
  }
}
