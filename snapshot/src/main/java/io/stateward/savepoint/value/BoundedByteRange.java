package io.stateward.savepoint.value;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/// A bounds-checked view of bytes that `reader` has consumed, for little-endian formats with random
/// access. It is valid until the reader's next read.
///
/// @param start the index of its first byte in [#array()]
@Internal
public record BoundedByteRange(ByteReader reader, int start, int length) {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  public byte[] array() {
    return reader.array();
  }

  /// The `size` bytes at `offset`.
  public BoundedByteRange sliceRange(long offset, long size) {
    if (offset < 0 || size < 0 || offset + size > length) {
      throw newOutOfBoundsException(offset, size);
    }
    return new BoundedByteRange(reader, start + (int) offset, (int) size);
  }

  /// Returns the range from `offset` to the end.
  public BoundedByteRange sliceFrom(long offset) {
    return sliceRange(offset, length - offset);
  }

  /// The signed number of 1 to 8 bytes at `offset`.
  public long getSigned(long offset, int size) {
    if (offset < 0 || offset + size > length) {
      throw newOutOfBoundsException(offset, size);
    }
    byte[] bytes = array();
    int first = start + (int) offset;
    if (first <= bytes.length - Long.BYTES) {
      int unusedBits = Long.SIZE - Byte.SIZE * size;
      return (long) LONG.get(bytes, first) << unusedBits >> unusedBits;
    }
    long value = bytes[first + size - 1];
    for (int i = size - 2; i >= 0; i--) {
      value = value << 8 | (bytes[first + i] & 0xff);
    }
    return value;
  }

  /// The unsigned number of 1 to 4 bytes at `offset`.
  long getUnsigned(long offset, int size) {
    return getSigned(offset, size) & ((1L << (size * 8)) - 1);
  }

  /// Bit `index` of the bit set at `offset`.
  public boolean isBitSet(int offset, int index) {
    return (getSigned((long) offset + (index >> 3), 1) >> (index & 7) & 1) != 0;
  }

  /// Decodes the range as a UTF-8 field name or map key.
  String decodeFieldName() {
    String name = ScalarDecoder.decodeStrictUtf8(array(), start, length);
    if (name == null) {
      throw new UndecodableException("STRING", "invalid UTF-8 in a map key");
    }
    return name;
  }

  private DamagedSnapshotException newOutOfBoundsException(long offset, long size) {
    return newCorruptionException(
        "range out of bounds: offset " + offset + ", size " + size + ", value length " + length);
  }

  public DamagedSnapshotException newCorruptionException(String problem) {
    return reader.newCorruptionException(problem);
  }
}
