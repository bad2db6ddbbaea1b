package io.stateward.cli.output;

import io.stateward.savepoint.io.ProgressScope;
import java.io.PrintStream;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/// A progress bar that redraws one terminal line.
final class TerminalProgress implements ProgressScope {
  private static final String CLEAR_LINE = "\r\033[K";

  private final PrintStream terminal;
  private final ProgressBar bar;

  TerminalProgress(String task, ProgressUnit unit, PrintStream terminal) {
    this.terminal = terminal;
    var builder =
        new ProgressBarBuilder()
            .setTaskName(task)
            .setInitialMax(-1)
            .setStyle(ProgressBarStyle.ASCII)
            .setUpdateIntervalMillis(250)
            .continuousUpdate()
            .setConsumer(
                new DelegatingProgressBarConsumer(line -> terminal.print(CLEAR_LINE + line), 79));
    this.bar = (unit == ProgressUnit.BYTES ? builder.setUnit("MiB", 1 << 20) : builder).build();
  }

  @Override
  public void update(long done, long total) {
    bar.maxHint(total).stepTo(done);
  }

  @Override
  public void close() {
    bar.close();
    terminal.print(CLEAR_LINE);
  }
}
