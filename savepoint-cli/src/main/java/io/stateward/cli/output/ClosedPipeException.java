package io.stateward.cli.output;

import java.util.concurrent.CancellationException;

/// Standard output can no longer be written, usually because its reader has exited, as `head` does.
/// It cancels work whose only effect is to print rows.
public final class ClosedPipeException extends CancellationException {
  private static final long serialVersionUID = 1L;

  ClosedPipeException() {
    super("standard output is closed");
  }
}
