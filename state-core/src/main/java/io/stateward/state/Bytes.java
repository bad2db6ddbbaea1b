package io.stateward.state;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;

/// A reusable byte buffer: `put` methods append at its end, and `get` methods consume from its
/// start. Numbers are big-endian.
public final class Bytes {
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private byte[] array;
  private int start;
  private int end;

  /// An empty buffer.
  public Bytes() {
    this(new byte[64], 0, 0);
  }

  /// A view of `array[start, end)`, not a copy.
  public Bytes(byte[] array, int start, int end) {
    Objects.checkFromToIndex(start, end, array.length);
    this.array = array;
    this.start = start;
    this.end = end;
  }

  /// A view of the whole array, not a copy.
  public static Bytes of(byte[] array) {
    return new Bytes(array, 0, array.length);
  }

  /// The backing array, which a later `put` may replace.
  public byte[] array() {
    return array;
  }

  public int start() {
    return start;
  }

  public int end() {
    return end;
  }

  public int length() {
    return end - start;
  }

  public boolean isEmpty() {
    return start == end;
  }

  public void clear() {
    start = 0;
    end = 0;
  }

  /// Appends `length` bytes for the caller to fill, and returns their offset in [#array].
  public int extend(int length) {
    if (length > array.length - end) {
      if (length > MAX_LENGTH - end) {
        throw new StateException(
            "Cannot append %d bytes to %d: a key or value is limited to 2 GiB"
                .formatted(length, end));
      }
      array = Arrays.copyOf(array, Math.clamp(2L * array.length, end + length, MAX_LENGTH));
    }
    int offset = end;
    end += length;
    return offset;
  }

  /// Consumes `length` bytes, and returns their index in [#array].
  public int skip(int length) {
    if (length < 0 || length > length()) {
      throw new StateException(
          "Buffer underflow: expected %d bytes, %d remaining".formatted(length, length()));
    }
    int offset = start;
    start += length;
    return offset;
  }

  public void putByte(int value) {
    int offset = extend(1);
    array[offset] = (byte) value;
  }

  public void putInt(int value) {
    int offset = extend(Integer.BYTES);
    INT.set(array, offset, value);
  }

  public void putLong(long value) {
    int offset = extend(Long.BYTES);
    LONG.set(array, offset, value);
  }

  public void put(byte[] source, int from, int length) {
    int offset = extend(length);
    System.arraycopy(source, from, array, offset, length);
  }

  public void put(Bytes source) {
    put(source.array, source.start, source.length());
  }

  public byte getByte() {
    return array[skip(1)];
  }

  public int getInt() {
    return (int) INT.get(array, skip(Integer.BYTES));
  }

  public long getLong() {
    return (long) LONG.get(array, skip(Long.BYTES));
  }

  public byte[] get(int length) {
    int offset = skip(length);
    return Arrays.copyOfRange(array, offset, offset + length);
  }

  /// The eight bytes at `index` of [#array], without consuming them.
  public long longAt(int index) {
    return (long) LONG.get(array, index);
  }

  /// Overwrites the eight bytes at `index` of [#array].
  public void setLongAt(int index, long value) {
    LONG.set(array, index, value);
  }

  /// Compares in RocksDB's order: unsigned, a prefix first.
  public int compareUnsigned(Bytes other) {
    return Arrays.compareUnsigned(array, start, end, other.array, other.start, other.end);
  }

  public boolean startsWith(Bytes prefix) {
    return length() >= prefix.length()
        && Arrays.equals(
            array, start, start + prefix.length(), prefix.array, prefix.start, prefix.end);
  }

  /// A view of the first `length` bytes.
  public Bytes prefix(int length) {
    return new Bytes(array, start, start + length);
  }

  /// A copy of the least key that sorts after this one.
  public Bytes successor() {
    byte[] next = new byte[length() + 1];
    System.arraycopy(array, start, next, 0, length());
    return of(next);
  }

  public Bytes copy() {
    return of(toArray());
  }

  public byte[] toArray() {
    return Arrays.copyOfRange(array, start, end);
  }
}
