package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.Scalar;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Writes a CSV cell of the most common types without creating an object: an ASCII string or a
/// decimal integer, after the constant bytes of its tags and null flags.
final class CsvFieldWriter {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final int MAX_LONG_DIGITS = 18;

  /// The longest string whose stored length takes two bytes.
  private static final int MAX_STRING_LENGTH = (1 << 14) - 2;

  private static final int STRING_SIZE = 0;
  private static final int FAILURE = -1;

  private final long prefix;
  private final int prefixLength;

  /// The number of bytes of an integer, or [#STRING_SIZE].
  private final int size;

  private CsvFieldWriter(GrowableByteArray prefix, int size) {
    this.prefix = (long) LONG.get(Arrays.copyOf(prefix.toByteArray(), Long.BYTES), 0);
    prefixLength = prefix.length();
    this.size = size;
  }

  /// Returns null if `shape` is of another type.
  ///
  /// @param outerPrefix the bytes to write before those of `shape`
  static @Nullable CsvFieldWriter find(byte[] outerPrefix, Shape shape) {
    var prefix = new GrowableByteArray();
    prefix.set(outerPrefix, 0, outerPrefix.length);
    Shape content = shape;
    for (; content instanceof Prefixed prefixed; content = prefixed.inner()) {
      prefixed.appendPrefix(prefix);
    }
    if (prefix.length() > Long.BYTES
        || !(content instanceof Atom atom && atom.format() instanceof Scalar scalar)) {
      return null;
    }
    return switch (scalar) {
      case STRING -> new CsvFieldWriter(prefix, STRING_SIZE);
      case BYTE, SHORT, INT, LONG -> new CsvFieldWriter(prefix, atom.capacity());
      default -> null;
    };
  }

  /// Appends a cell. Returns false, and appends nothing, if it is not in that simple form.
  boolean tryWriteCell(CsvCells cells, int index, GrowableByteArray out) {
    int from = cells.offsets[index];
    int length = cells.offsets[index + 1] - from;
    int start = out.extend(length + 2 * Long.BYTES);
    byte[] bytes = out.array();
    LONG.set(bytes, start, prefix);
    int end;
    if (size != STRING_SIZE) {
      end = writeInteger(cells.chars, from, length, bytes, start + prefixLength);
    } else if (cells.hasLiteralStart(index)) {
      end = writeString(cells.chars, from, length, bytes, start + prefixLength);
    } else {
      end = FAILURE;
    }
    out.truncate(end == FAILURE ? start : end);
    return end != FAILURE;
  }

  /// Returns the end index in `bytes`, or [#FAILURE].
  private static int writeString(char[] chars, int from, int length, byte[] bytes, int start) {
    int index = start;
    if (length > MAX_STRING_LENGTH) {
      return FAILURE;
    } else if (length + 1 < 0x80) {
      bytes[index++] = (byte) (length + 1);
    } else {
      bytes[index++] = (byte) ((length + 1) | 0x80);
      bytes[index++] = (byte) ((length + 1) >> 7);
    }
    for (int i = 0; i < length; i++) {
      char character = chars[from + i];
      if (character >= 0x80 || character == '\\') {
        return FAILURE;
      }
      bytes[index + i] = (byte) character;
    }
    return index + length;
  }

  /// Returns the end index in `bytes`, or [#FAILURE].
  private int writeInteger(char[] chars, int from, int length, byte[] bytes, int start) {
    int signLength = length > 0 && chars[from] == '-' ? 1 : 0;
    if (length == signLength || length > MAX_LONG_DIGITS) {
      return FAILURE;
    }
    long magnitude = 0;
    for (int i = signLength; i < length; i++) {
      int digit = chars[from + i] - '0';
      if (digit < 0 || digit > 9) {
        return FAILURE;
      }
      magnitude = 10 * magnitude + digit;
    }
    long value = signLength == 0 ? magnitude : -magnitude;
    int unusedBits = Long.SIZE - Byte.SIZE * size;
    LONG.set(bytes, start, value << unusedBits);
    return value << unusedBits >> unusedBits == value ? start + size : FAILURE;
  }
}
