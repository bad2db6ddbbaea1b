package io.stateward.savepoint.io;

import java.util.function.LongConsumer;

/// Receives the progress of a long operation: bytes read or copied, files deleted, or subtasks that
/// have acknowledged a savepoint.
@FunctionalInterface
public interface ProgressListener {
  /// Ignores all progress.
  ProgressListener NONE = (_, _) -> {};

  /// Reports `done` of `total`, which is negative while it is unknown. Any thread may call it.
  void update(long done, long total);

  /// Returns a consumer that adds up the amounts that it accepts, and reports each sum out of
  /// `total`. It is thread-safe, and reports the sums in ascending order, one at a time.
  default LongConsumer counter(long total) {
    return new LongConsumer() {
      private long done;

      @Override
      public synchronized void accept(long amount) {
        done += amount;
        update(done, total);
      }
    };
  }
}
