package io.stateward.savepoint.io;

import io.stateward.common.Internal;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/// A reusable byte array that grows up to [ByteReader#MAX_ITEM_SIZE].
@Internal
public final class GrowableByteArray {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private byte[] array = new byte[64];
  private int length;

  public byte[] array() {
    return array;
  }

  public int length() {
    return length;
  }

  public void truncate(int newLength) {
    length = newLength;
  }

  /// Increases the length by `count`, and returns the index of the added range in [#array()].
  public int extend(int count) {
    int index = length;
    if (count > array.length - index) {
      growArray((long) index + count);
    }
    length = index + count;
    return index;
  }

  private void growArray(long requiredLength) {
    if (requiredLength > ByteReader.MAX_ITEM_SIZE) {
      throw new ValueTooLargeException("a record", requiredLength);
    }
    array =
        Arrays.copyOf(
            array, Math.clamp(array.length * 2L, (int) requiredLength, ByteReader.MAX_ITEM_SIZE));
  }

  public void add(int value) {
    int index = extend(1);
    array[index] = (byte) value;
  }

  /// Appends `value` in big-endian order.
  public void addInt(int value) {
    int index = extend(Integer.BYTES);
    INT.set(array, index, value);
  }

  /// Appends `value` in big-endian order.
  public void addLong(long value) {
    int index = extend(Long.BYTES);
    LONG.set(array, index, value);
  }

  public void add(byte[] bytes, int from, int count) {
    int index = extend(count);
    System.arraycopy(bytes, from, array, index, count);
  }

  /// Appends the next `count` bytes of `in`.
  public void add(ByteReader in, int count) {
    int from = in.consumeBytes(count);
    add(in.array(), from, count);
  }

  public void set(byte[] bytes, int from, int count) {
    length = 0;
    add(bytes, from, count);
  }

  public boolean contentEquals(byte[] bytes, int from, int count) {
    return Arrays.equals(array, 0, length, bytes, from, from + count);
  }

  public byte[] toByteArray() {
    return Arrays.copyOf(array, length);
  }
}
