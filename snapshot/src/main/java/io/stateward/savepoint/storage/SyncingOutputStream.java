package io.stateward.savepoint.storage;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/// Writes a local file, which is durable when `close` returns. A large file is also synced in the
/// background while it is written, so that `close` waits only for its last part.
final class SyncingOutputStream extends FilterOutputStream {
  private static final long SYNC_INTERVAL_BYTES = 16 << 20;

  private final FileChannel channel;
  private Future<Boolean> backgroundSync = CompletableFuture.completedFuture(true);
  private long unsyncedBytes;

  SyncingOutputStream(FileChannel channel) {
    super(Channels.newOutputStream(channel));
    this.channel = channel;
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    out.write(bytes, from, length);
    unsyncedBytes += length;
    if (unsyncedBytes >= SYNC_INTERVAL_BYTES && backgroundSync.isDone()) {
      awaitBackgroundSync();
      var task =
          new FutureTask<>(() -> {
            channel.force(false);
            return true;
          });
      Thread.ofPlatform().name("stateward-sync").daemon().start(task);
      backgroundSync = task;
      unsyncedBytes = 0;
    }
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      if (channel.isOpen()) {
        awaitBackgroundSync();
        channel.force(false);
      }
    }
  }

  /// Rethrows a failure, which the kernel reports to only one `fsync`.
  private void awaitBackgroundSync() throws IOException {
    try {
      backgroundSync.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while the file was being synced");
    }
  }
}
