package io.stateward.sst;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/// A cursor over RocksDB's little-endian and variable-length encodings.
public final class LittleEndianReader {
  private final SstInput source;
  private final long position;
  public final byte[] array;
  public int cursor;
  public final int end;

  /// Creates a reader of the block or log record that starts at `position` in `source`.
  public LittleEndianReader(SstInput source, long position, byte[] array, int from, int length) {
    this.source = source;
    this.position = position;
    this.array = array;
    this.cursor = from;
    this.end = from + length;
  }

  /// The position in the source of the block or record.
  public long getPosition() {
    return position;
  }

  public RuntimeException newCorruptionException(String problem) {
    return source.newCorruptDataException(position, problem);
  }

  /// Returns a reader of `length` bytes at index `from` of the same block.
  LittleEndianReader sliceRange(int from, int length) {
    return new LittleEndianReader(source, position, array, from, length);
  }

  public boolean hasRemaining() {
    return cursor < end;
  }

  /// Consumes `length` bytes, and returns their index in `array`.
  public int consumeBytes(int length) {
    if (length < 0 || length > end - cursor) {
      throw newCorruptionException(
          "entry length "
              + length
              + " exceeds the "
              + (end - cursor)
              + " bytes remaining in the block");
    }
    cursor += length;
    return cursor - length;
  }

  public long readVarLong() {
    long value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      byte next = array[consumeBytes(1)];
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw newCorruptionException("varint exceeds 64 bits");
  }

  public int readVarInt() {
    if (cursor < end && array[cursor] >= 0) {
      return array[cursor++];
    }
    long value = readVarLong();
    if (value < 0 || value > Integer.MAX_VALUE) {
      throw newCorruptionException("varint " + value + " is out of range for an int");
    }
    return (int) value;
  }

  /// Reads a byte array with a varint length prefix.
  public byte[] readLengthPrefixedBytes() {
    int length = readVarInt();
    int from = consumeBytes(length);
    return Arrays.copyOfRange(array, from, from + length);
  }

  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  public static int getInt(byte[] array, int index) {
    return (int) INT.get(array, index);
  }

  public static long getLong(byte[] array, int index) {
    return (long) LONG.get(array, index);
  }
}
