package io.stateward.savepoint.format;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;

/// The framing of a keyed list state's value: its serialized elements, separated by commas. The
/// comma is the delimiter of the RocksDB merge operator that appends to a list.
public final class ListFraming {
  private static final byte SEPARATOR = ',';

  private ListFraming() {}

  /// Validates and skips the separator before the element at `elementIndex`, unless that is 0.
  public static void skipSeparator(ByteReader in, long elementIndex) {
    if (elementIndex > 0) {
      byte actual = in.readByte();
      if (actual != SEPARATOR) {
        throw in.newCorruptionException(
            "expected a comma before list element %s, but found the byte 0x%02x"
                .formatted(elementIndex, actual));
      }
    }
  }

  /// Appends the separator that precedes every element except the first.
  public static void appendSeparator(GrowableByteArray out) {
    out.add(SEPARATOR);
  }
}
