package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import java.util.Arrays;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/// The mutable state of one converter. Its contents are valid until the next value.
///
/// An encoder calls [#begin], appends to the buffer, and calls [#end]. The children of a value are
/// encoded before it, so encoders never interleave.
final class Workspace {
  final GrowableByteArray buffer = new GrowableByteArray();

  /// The last-write timestamp of the value that is being converted.
  long writeTime;

  /// The conversion of each Java object, which preserves shared and cyclic references.
  IdentityHashMap<Object, Object> convertedObjects = new IdentityHashMap<>();

  private final ByteReader reader = ByteReader.of("", new byte[0]);
  private int start;

  Workspace(long writeTime) {
    this.writeTime = writeTime;
  }

  void reset() {
    buffer.truncate(0);
    if (!convertedObjects.isEmpty()) {
      convertedObjects = new IdentityHashMap<>(4);
    }
  }

  /// Returns the shared reader, positioned at the start of `slice`.
  ByteReader open(Object slice) {
    Slice bytes = (Slice) slice;
    return open(bytes.bytes, bytes.from, bytes.length);
  }

  ByteReader open(byte[] bytes, int from, int length) {
    return reader.reset("the stored value", 0, bytes, from, length);
  }

  /// Returns the bytes that `in` has consumed since `offset`.
  static Slice sliceSince(ByteReader in, long offset) {
    return new Slice(in.array(), in.indexOf(offset), (int) (in.offset() - offset));
  }

  static Slice readSlice(ByteReader in, int length) {
    int from = in.consumeBytes(length);
    return new Slice(in.array(), from, length);
  }

  /// Returns `result` if `in` is consumed exactly.
  static <T extends @Nullable Object> T requireEnd(ByteReader in, T result) {
    if (in.hasRemaining()) {
      throw in.newCorruptionException(in.remaining() + " byte(s) remain after the value");
    }
    return result;
  }

  Workspace begin() {
    start = buffer.length();
    return this;
  }

  Slice end() {
    return new Slice(buffer.array(), start, buffer.length() - start);
  }

  Workspace addSlice(Object slice) {
    Slice bytes = (Slice) slice;
    buffer.add(bytes.bytes, bytes.from, bytes.length);
    return this;
  }

  /// Appends the low `size` bytes of `value` in big-endian order.
  Workspace addNumber(long value, int size) {
    int index = buffer.extend(size);
    byte[] array = buffer.array();
    for (int i = 0; i < size; i++) {
      array[index + i] = (byte) (value >> (8 * (size - 1 - i)));
    }
    return this;
  }

  /// Appends the length of `slice` as an `int`, then its bytes.
  Workspace addFramed(Object slice) {
    return addNumber(((Slice) slice).length, Integer.BYTES).addSlice(slice);
  }

  /// Appends a variable-length integer with 7 bits per byte.
  Workspace addVarInt(int value) {
    int rest = value;
    for (; rest >= 0x80; rest >>>= 7) {
      buffer.add(rest | 0x80);
    }
    buffer.add(rest);
    return this;
  }

  /// Appends `count` zero bytes, and returns the index of the first.
  int addZeros(int count) {
    return addZeros(buffer, count);
  }

  static int addZeros(GrowableByteArray out, int count) {
    int index = out.extend(count);
    Arrays.fill(out.array(), index, index + count, (byte) 0);
    return index;
  }
}
