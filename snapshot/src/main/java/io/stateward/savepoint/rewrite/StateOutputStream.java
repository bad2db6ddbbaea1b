package io.stateward.savepoint.rewrite;

import io.airlift.compress.v3.snappy.SnappyFramedOutputStream;
import io.airlift.compress.v3.snappy.SnappyJavaCompressor;
import io.stateward.savepoint.io.ByteReader;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A buffered stream that tracks its position, and creates a file only if the data is too large to
/// be inlined in `_metadata`.
final class StateOutputStream extends OutputStream {
  /// Flink's default for `execution.checkpointing.data-inline-threshold`.
  private static final int MAX_INLINE_BYTES = 20 * 1024;

  private final Supplier<OutputStream> fileFactory;
  private final byte[] buffer = new byte[128 * 1024];
  private int bufferedBytes;
  private long flushedBytes;
  private @Nullable OutputStream file;

  StateOutputStream(Supplier<OutputStream> fileFactory) {
    this.fileFactory = fileFactory;
  }

  long getPosition() {
    return flushedBytes + bufferedBytes;
  }

  @Override
  public void write(int value) throws IOException {
    if (bufferedBytes == buffer.length) {
      flushToFile();
    }
    buffer[bufferedBytes++] = (byte) value;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    for (int copiedBytes = 0; copiedBytes < length; ) {
      if (bufferedBytes == buffer.length) {
        flushToFile();
      }
      int count = Math.min(length - copiedBytes, buffer.length - bufferedBytes);
      System.arraycopy(bytes, offset + copiedBytes, buffer, bufferedBytes, count);
      bufferedBytes += count;
      copiedBytes += count;
    }
  }

  /// Returns a stream that appends to this one, and whose `close` leaves this one open. If
  /// `compressed`, each flush ends a Snappy frame.
  OutputStream openSection(boolean compressed) throws IOException {
    OutputStream section =
        new OutputStream() {
          @Override
          public void write(int value) throws IOException {
            StateOutputStream.this.write(value);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            StateOutputStream.this.write(bytes, offset, length);
          }
        };
    return compressed ? new SnappyFramedOutputStream(new SnappyJavaCompressor(), section) : section;
  }

  /// Copies the remaining bytes of `in` to `out`, in chunks of 64 KiB.
  static void copyRemaining(ByteReader in, OutputStream out) throws IOException {
    while (in.remaining() > 0) {
      int count = (int) Math.min(in.remaining(), 64 * 1024);
      int arrayIndex = in.consumeBytes(count);
      out.write(in.array(), arrayIndex, count);
    }
  }

  /// Ends the stream, and returns its bytes if they are to be inlined in `_metadata`, or else null.
  byte @Nullable [] finish() throws IOException {
    if (getPosition() <= MAX_INLINE_BYTES) {
      return Arrays.copyOf(buffer, bufferedBytes);
    }
    flushToFile();
    return null;
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }

  /// Writes the buffer to the file, which is created regardless of the size.
  void flushToFile() throws IOException {
    if (file == null) {
      file = fileFactory.get();
    }
    file.write(buffer, 0, bufferedBytes);
    flushedBytes += bufferedBytes;
    bufferedBytes = 0;
  }
}
