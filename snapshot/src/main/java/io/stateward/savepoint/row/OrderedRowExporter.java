package io.stateward.savepoint.row;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.ProgressListener;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Writes rows to one stream, in order, on all cores and in bounded memory.
///
/// Splits are formatted in parallel. The thread of the earliest unfinished split writes directly to
/// the stream. The others buffer their output, and block when their buffers are full or their split
/// is complete.
@Internal
public final class OrderedRowExporter {
  /// The value of `limit` that means unlimited.
  public static final long UNLIMITED = Long.MAX_VALUE;

  private static final int CHUNK_BYTES = 128 << 10;
  private static final int MAX_BUFFERED_CHUNKS = 160;
  private static final int MAX_THREADS = 8;

  private final OutputStream out;
  private final Queue<byte[]> chunkPool = new ConcurrentLinkedQueue<>();
  private volatile int currentSplitIndex;
  private @Nullable Throwable failure;

  private OrderedRowExporter(OutputStream out) {
    this.out = out;
  }

  /// Writes up to `limit` rows, and returns the row count.
  ///
  /// @param format creates a writer for each split
  public static long write(
      Rows rows,
      long limit,
      Function<OutputStream, RowWriter> format,
      OutputStream out,
      Shortfall shortfall,
      ProgressListener progress) {
    List<RowSplit> splits = rows.splits(shortfall);
    LongConsumer counter = progress.counter(splits.stream().mapToLong(RowSplit::bytes).sum());
    OrderedRowExporter exporter = new OrderedRowExporter(out);
    long[] written = {0};
    OrderedExecutor.executeInOrder(
        IntStream.range(0, splits.size()).boxed().toList(),
        limit == UNLIMITED ? Math.min(rows.getThreadCount(), MAX_THREADS) : 1,
        number -> {
          long remainingRows = limit == UNLIMITED ? UNLIMITED : limit - written[0];
          if (remainingRows == 0) {
            return 0L;
          }
          long count =
              exporter.writeSplit(number, splits.get(number), remainingRows, format, shortfall);
          counter.accept(splits.get(number).bytes());
          return count;
        },
        count -> written[0] += count);
    return written[0];
  }

  private long writeSplit(
      int number,
      RowSplit split,
      long limit,
      Function<OutputStream, RowWriter> format,
      Shortfall shortfall) {
    try (RowCursor cursor = split.open(shortfall)) {
      SplitOutputStream splitOutput = new SplitOutputStream(number);
      RowWriter writer = format.apply(splitOutput);
      long count = 0;
      for (; count < limit && cursor.next(); count++) {
        writer.write(cursor);
      }
      writer.flush();
      splitOutput.finish();
      return count;
    } catch (RuntimeException | Error e) {
      recordFailure(e);
      throw e;
    }
  }

  private synchronized void recordFailure(Throwable cause) {
    failure = failure == null ? cause : failure;
    notifyAll();
  }

  private synchronized void setCurrentSplit(int next) {
    currentSplitIndex = next;
    notifyAll();
  }

  /// Blocks until all splits before the index `number` are written. Rethrows the first failure of
  /// any split, so that every thread reports the same one.
  private synchronized void awaitPrecedingSplits(int number) {
    try {
      while (failure == null && currentSplitIndex != number) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting to write split " + number, e);
    }
    if (failure instanceof Error error) {
      throw error;
    }
    if (failure instanceof RuntimeException exception) {
      throw exception;
    }
  }

  /// The output of one split.
  private final class SplitOutputStream extends OutputStream {
    private final int splitIndex;
    private final List<byte[]> fullChunks = new ArrayList<>();
    private byte[] chunk = takeChunk();
    private int chunkLength;

    SplitOutputStream(int number) {
      this.splitIndex = number;
    }

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) {
      for (int copied = 0; copied < length; ) {
        int count = Math.min(length - copied, CHUNK_BYTES - chunkLength);
        System.arraycopy(bytes, from + copied, chunk, chunkLength, count);
        copied += count;
        chunkLength += count;
        if (chunkLength == CHUNK_BYTES) {
          fullChunks.add(chunk);
          if (currentSplitIndex == splitIndex || fullChunks.size() == MAX_BUFFERED_CHUNKS) {
            flushChunks();
          }
          chunk = takeChunk();
          chunkLength = 0;
        }
      }
    }

    void finish() {
      flushChunks();
      writeChunk(chunk, chunkLength);
      setCurrentSplit(splitIndex + 1);
    }

    private void flushChunks() {
      awaitPrecedingSplits(splitIndex);
      fullChunks.forEach(bytes -> writeChunk(bytes, CHUNK_BYTES));
      fullChunks.clear();
    }

    private void writeChunk(byte[] bytes, int length) {
      try {
        out.write(bytes, 0, length);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      chunkPool.add(bytes);
    }

    private byte[] takeChunk() {
      byte[] pooledChunk = chunkPool.poll();
      return pooledChunk != null ? pooledChunk : new byte[CHUNK_BYTES];
    }
  }
}
