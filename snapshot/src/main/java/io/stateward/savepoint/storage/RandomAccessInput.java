package io.stateward.savepoint.storage;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.BulkInputStream;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.ValueTooLargeException;
import java.io.IOException;
import java.io.InputStream;

/// Positional read access to an open file, a file range, or an array. It is not thread-safe, and
/// sequential reads are fastest.
@Internal
public abstract class RandomAccessInput implements AutoCloseable {
  private final String name;
  private final long baseOffset;
  private final long size;

  protected RandomAccessInput(String name, long origin, long size) {
    this.name = name;
    this.baseOffset = origin;
    this.size = size;
  }

  /// Wraps `bytes`, which start at offset `origin` of the file `name`.
  public static RandomAccessInput of(String name, long origin, byte[] bytes) {
    return new RandomAccessInput(name, origin, bytes.length) {
      @Override
      protected void readRange(long position, byte[] buffer, int offset, int length) {
        System.arraycopy(bytes, (int) position, buffer, offset, length);
      }

      @Override
      protected void closeSource() {}
    };
  }

  protected abstract void readRange(long position, byte[] buffer, int offset, int length)
      throws IOException;

  protected abstract void closeSource() throws IOException;

  /// The file's name, for messages.
  public final String name() {
    return name;
  }

  public final long size() {
    return size;
  }

  /// Converts `position` to an offset in the underlying file.
  public final long toFileOffset(long position) {
    return baseOffset + position;
  }

  public final DamagedSnapshotException newCorruptDataException(long position, String problem) {
    return new DamagedSnapshotException(name, toFileOffset(position), problem);
  }

  /// Reads `length` bytes at `position` into `buffer`, starting at index `offset`.
  public final void read(long position, byte[] buffer, int offset, int length) {
    checkBounds(position, length);
    try {
      readRange(position, buffer, offset, length);
    } catch (IOException e) {
      throw Storage.newReadException("read", name, e);
    }
  }

  public final byte[] read(long position, long length) {
    checkBounds(position, length);
    if (length > ByteReader.MAX_ITEM_SIZE) {
      throw new ValueTooLargeException(name, toFileOffset(position), length);
    }
    byte[] bytes = new byte[(int) length];
    read(position, bytes, 0, bytes.length);
    return bytes;
  }

  public final ByteReader openReader(long position, long length) {
    return ByteReader.of(name, toFileOffset(position), openStream(position, length), length);
  }

  /// Returns an unbuffered stream of `length` bytes at `position`. It does not need to be closed.
  public final InputStream openStream(long position, long length) {
    checkBounds(position, length);
    return new BulkInputStream() {
      private long next = position;

      @Override
      public int read(byte[] buffer, int offset, int requestedLength) {
        int count = (int) Math.min(requestedLength, position + length - next);
        if (count == 0) {
          return requestedLength == 0 ? 0 : -1;
        }
        RandomAccessInput.this.read(next, buffer, offset, count);
        next += count;
        return count;
      }
    };
  }

  /// Returns a view of `length` bytes at `start`. Closing the view closes this input.
  public final RandomAccessInput slice(long start, long length) {
    checkBounds(start, length);
    RandomAccessInput parent = this;
    return new RandomAccessInput(name, baseOffset + start, length) {
      @Override
      protected void readRange(long position, byte[] buffer, int offset, int count)
          throws IOException {
        parent.readRange(start + position, buffer, offset, count);
      }

      @Override
      protected void closeSource() throws IOException {
        parent.closeSource();
      }
    };
  }

  @Override
  public final void close() {
    try {
      closeSource();
    } catch (IOException e) {
      throw Storage.newReadException("close", name, e);
    }
  }

  private void checkBounds(long position, long length) {
    if (position < 0 || length < 0 || position > size - length) {
      throw newCorruptDataException(
          size,
          "unexpected end of data: expected "
              + length
              + " bytes at offset "
              + toFileOffset(position));
    }
  }
}
