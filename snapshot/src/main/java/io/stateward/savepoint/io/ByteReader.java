package io.stateward.savepoint.io;

import io.stateward.common.Internal;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// A big-endian cursor over an array or a stream, with the reads of [java.io.DataInput].
///
/// It tracks its file and offset, and reports every overrun as a [DamagedSnapshotException]. A
/// stored length is never trusted: the buffer grows only as bytes are read, and at most to
/// [#MAX_ITEM_SIZE]. It is not thread-safe.
@Internal
public final class ByteReader {
  /// The length to pass for a stream of unknown length, such as a decompressed one.
  public static final long UNKNOWN_LENGTH = Long.MAX_VALUE / 2;

  /// The maximum size of one item in memory, in bytes: a quarter of the heap.
  public static final int MAX_ITEM_SIZE =
      (int) Math.min(Integer.MAX_VALUE - 16, Runtime.getRuntime().maxMemory() / 4);

  /// The maximum length that [#readRange] buffers. Longer ranges are streamed.
  public static final int MAX_BUFFERED_RANGE_SIZE = 1 << 20;

  private static final int BUFFER_SIZE = 128 * 1024;
  private static final long NO_MARK = Long.MAX_VALUE;
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private String file;
  private @Nullable InputStream stream;
  private byte[] buffer;
  private int position;
  private int limit;
  // The offsets of buffer[0], of the end of the input, and of the oldest byte that must be kept.
  private long base;
  private long end;
  private long mark = NO_MARK;
  private int markDepth;

  private ByteReader(String file, byte[] buffer) {
    this.file = file;
    this.buffer = buffer;
  }

  /// Creates a reader of `bytes`, the complete content of `file`.
  public static ByteReader of(String file, byte[] bytes) {
    return of(file, 0, bytes, 0, bytes.length);
  }

  /// Creates a reader of `length` bytes from `bytes[from]`, which is at `offset` in `file`.
  public static ByteReader of(String file, long offset, byte[] bytes, int from, int length) {
    return new ByteReader(file, bytes).reset(file, offset, bytes, from, length);
  }

  /// Creates a reader of up to `length` bytes of `stream`, which is positioned at `offset` in
  /// `file`. The caller closes the stream.
  public static ByteReader of(String file, long offset, InputStream stream, long length) {
    return new ByteReader(file, new byte[0]).reset(file, offset, stream, length);
  }

  /// Resets this reader to an array range, so that a loop over records allocates nothing.
  public ByteReader reset(String file, long offset, byte[] bytes, int from, int length) {
    buffer = bytes;
    stream = null;
    this.file = file;
    position = from;
    limit = from + length;
    base = offset - from;
    end = offset + length;
    mark = NO_MARK;
    return this;
  }

  /// Resets this reader to `source`. The buffer is reused if the previous input was a stream.
  public ByteReader reset(String file, long offset, InputStream source, long length) {
    int requestedLength = (int) Math.min(BUFFER_SIZE, length);
    if (stream == null || buffer.length < requestedLength) {
      buffer = new byte[requestedLength];
    }
    this.file = file;
    stream = source;
    position = 0;
    limit = 0;
    base = offset;
    end = offset + length;
    mark = NO_MARK;
    return this;
  }

  public String file() {
    return file;
  }

  /// The offset of the next byte.
  public long offset() {
    return base + position;
  }

  /// An upper bound on the remaining bytes. It is exact unless the length is [#UNKNOWN_LENGTH].
  public long remaining() {
    return end - offset();
  }

  /// Whether the input is a stream, for which [#rewind] requires a mark, instead of an array.
  public boolean isStreamed() {
    return stream != null;
  }

  public boolean hasRemaining() {
    return position < limit || (remaining() > 0 && fillBuffer(1));
  }

  /// Returns a corruption exception at the current offset.
  public DamagedSnapshotException newCorruptionException(String problem) {
    return new DamagedSnapshotException(file, offset(), problem);
  }

  public byte readByte() {
    if (position == limit) {
      requireBytes(1);
    }
    return buffer[position++];
  }

  public int readUnsignedByte() {
    return readByte() & 0xff;
  }

  public boolean readBoolean() {
    return readByte() != 0;
  }

  public short readShort() {
    return (short) readUnsignedShort();
  }

  public char readChar() {
    return (char) readUnsignedShort();
  }

  public int readUnsignedShort() {
    int index = consumeBytes(2);
    return (buffer[index] & 0xff) << 8 | (buffer[index + 1] & 0xff);
  }

  public int readInt() {
    int index = consumeBytes(4);
    return (int) INT.get(buffer, index);
  }

  public long readLong() {
    int index = consumeBytes(8);
    return (long) LONG.get(buffer, index);
  }

  public float readFloat() {
    return Float.intBitsToFloat(readInt());
  }

  public double readDouble() {
    return Double.longBitsToDouble(readLong());
  }

  /// Reads what [java.io.DataOutput#writeUTF] wrote.
  public String readUtf() {
    requireBytes(2);
    int length = 2 + ((buffer[position] & 0xff) << 8 | (buffer[position + 1] & 0xff));
    int index = consumeBytes(length);
    try {
      return DataInputStream.readUTF(
          new DataInputStream(new ByteArrayInputStream(buffer, index, length)));
    } catch (IOException e) {
      throw new DamagedSnapshotException(
          file, base + index, "invalid modified UTF-8 in a string of " + (length - 2) + " bytes");
    }
  }

  /// Reads an `int` count of items of at least `minItemSize` bytes, and checks it against the
  /// remaining length. Do not use it as an initial capacity if the length is unknown.
  public int readCount(int minItemSize) {
    int count = readInt();
    if (count < 0 || (long) count * minItemSize > remaining()) {
      throw new DamagedSnapshotException(
          file,
          offset() - 4,
          "invalid count or length " + count + ": negative, or larger than the remaining input");
    }
    return count;
  }

  public byte[] readBytes(int length) {
    int index = consumeBytes(length);
    return Arrays.copyOfRange(buffer, index, index + length);
  }

  /// Consumes `length` bytes, and returns their index in [#array()]. Call `array()` afterwards; its
  /// result is valid until the next read.
  public int consumeBytes(int length) {
    if (length < 0 || length > limit - position) {
      requireBytes(length);
    }
    int index = position;
    position = index + length;
    return index;
  }

  /// Resets `part` to the next `length` bytes. Up to [#MAX_BUFFERED_RANGE_SIZE] bytes are consumed
  /// immediately. A longer range is consumed as `part` is read, and never buffered completely.
  public void readRange(ByteReader part, long length) {
    long start = offset();
    if (length <= MAX_BUFFERED_RANGE_SIZE) {
      int index = consumeBytes((int) length);
      part.reset(file, start, buffer, index, (int) length);
      return;
    }
    InputStream rangeStream =
        new BulkInputStream() {
          @Override
          public int read(byte[] target, int from, int requestedLength) {
            int count = Math.min(requestedLength, BUFFER_SIZE / 4);
            int index = consumeBytes(count);
            System.arraycopy(buffer, index, target, from, count);
            return count;
          }
        };
    part.reset(file, start, rangeStream, length);
  }

  /// The buffer that the results of [#consumeBytes] and [#indexOf] index.
  public byte[] array() {
    return buffer;
  }

  /// Skips `length` bytes, without buffering them unless a mark is set.
  public void skip(long length) {
    if (length < 0 || length > remaining()) {
      throw newTruncatedInputException(length);
    }
    long remainingCount = length;
    while (remainingCount > limit - position) {
      remainingCount -= limit - position;
      position = limit;
      requireBytes(1);
    }
    position += (int) remainingCount;
  }

  /// Retains the bytes from the current offset in the buffer until [#releaseMark], and returns that
  /// offset. Marks can be nested.
  public long mark() {
    long currentOffset = offset();
    if (currentOffset < mark) {
      mark = currentOffset;
      markDepth = 1;
    } else if (currentOffset == mark) {
      markDepth++;
    }
    return currentOffset;
  }

  /// Returns the index in [#array()] of the byte at `offset`, which a mark must retain.
  public int indexOf(long offset) {
    return (int) (offset - base);
  }

  /// Returns a copy of the bytes read since `markOffset`.
  public byte[] copyBytesSince(long markOffset) {
    return Arrays.copyOfRange(buffer, indexOf(markOffset), position);
  }

  /// Seeks back to `offset`, which a mark must retain unless the input is an array.
  public void rewind(long offset) {
    position = indexOf(offset);
  }

  /// Releases the mark at `markOffset`.
  public void releaseMark(long markOffset) {
    if (mark == markOffset && --markDepth == 0) {
      mark = NO_MARK;
    }
  }

  private void requireBytes(int length) {
    if (length < 0 || length > remaining() || !fillBuffer(length)) {
      throw newTruncatedInputException(length);
    }
  }

  private DamagedSnapshotException newTruncatedInputException(long length) {
    return newCorruptionException(
        length < 0
            ? "negative length: " + length
            : "unexpected end of input: expected " + length + " more byte(s)");
  }

  private boolean fillBuffer(int length) {
    InputStream source = stream;
    while (limit - position < length) {
      if (source == null) {
        return false;
      }
      if (limit == buffer.length) {
        compactOrGrowBuffer(length);
      }
      int count;
      try {
        count =
            source.read(buffer, limit, (int) Math.min(buffer.length - limit, end - base - limit));
      } catch (IOException e) {
        throw new UnreadableSnapshotException("Cannot read " + file + ": " + e.getMessage(), e);
      }
      if (count <= 0) {
        return false;
      }
      limit += count;
    }
    return true;
  }

  private void compactOrGrowBuffer(int length) {
    int retainedStart = mark == NO_MARK ? position : indexOf(mark);
    int retainedLength = limit - retainedStart;
    long requiredSize = (long) position - retainedStart + length;
    if (requiredSize > MAX_ITEM_SIZE) {
      throw new ValueTooLargeException(file, offset(), requiredSize);
    }
    byte[] target =
        retainedLength * 2L < buffer.length || buffer.length >= MAX_ITEM_SIZE
            ? buffer
            : new byte[(int) Math.min(MAX_ITEM_SIZE, buffer.length * 2L + 16)];
    System.arraycopy(buffer, retainedStart, target, 0, retainedLength);
    buffer = target;
    base += retainedStart;
    position -= retainedStart;
    limit = retainedLength;
  }
}
