package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.util.TimeUtils;

/// A deadline on the monotonic clock.
///
/// @param startNanos the value of `System.nanoTime()` when the wait began
/// @param timeout the maximum duration of the wait
public record Deadline(long startNanos, Duration timeout) {
  /// Returns the deadline that expires after `timeout`.
  public static Deadline after(Duration timeout) {
    return new Deadline(System.nanoTime(), timeout);
  }

  /// A blocking call to a cluster.
  @FunctionalInterface
  public interface BlockingCall<T> {
    T call() throws IOException, InterruptedException;
  }

  /// Runs `blockingCall` in a new thread, and interrupts it after `timeout`. That thread has
  /// terminated when this method returns.
  ///
  /// @param messagePrefix the error message prefix; on a timeout, "within" and the duration follow
  ///   it
  public static <T> T callWithTimeout(
      Duration timeout, String messagePrefix, BlockingCall<T> blockingCall)
      throws IOException, InterruptedException {
    var task = new FutureTask<T>(blockingCall::call);
    Thread worker = Thread.ofPlatform().daemon().start(task);
    try {
      return task.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new JobException(
          messagePrefix + " within " + TimeUtils.formatWithHighestUnit(timeout), e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException io
          ? io
          : JobException.withRootCause(messagePrefix, e);
    } finally {
      worker.interrupt();
      worker.join();
    }
  }

  /// Whether the deadline has expired.
  public boolean isExpired() {
    return Duration.ofNanos(System.nanoTime() - startNanos).compareTo(timeout) >= 0;
  }
}
