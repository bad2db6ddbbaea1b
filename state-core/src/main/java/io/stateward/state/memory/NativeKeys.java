package io.stateward.state.memory;

import io.stateward.state.Bytes;
import java.nio.ByteBuffer;

/// Compares keys in native memory with keys on the heap, in RocksDB's order.
public final class NativeKeys {
  private NativeKeys() {}

  /// Returns the eight bytes at `offset` of a buffer from [NativeMemory#toBuffer], as a big-endian
  /// number.
  public static long getWord(ByteBuffer memory, int offset) {
    return Long.reverseBytes(memory.getLong(offset));
  }

  /// Compares the `length` bytes at `offset` with `key`. Their first `commonPrefixLength` bytes
  /// must be equal.
  public static int compare(
      ByteBuffer memory, int offset, int length, Bytes key, int commonPrefixLength) {
    int commonLength = Math.min(length, key.length());
    int i = commonPrefixLength;
    for (; i + Long.BYTES <= commonLength; i += Long.BYTES) {
      long storedWord = getWord(memory, offset + i);
      long keyWord = key.longAt(key.start() + i);
      if (storedWord != keyWord) {
        return Long.compareUnsigned(storedWord, keyWord);
      }
    }
    if (i < commonLength && commonLength >= Long.BYTES) {
      int last = commonLength - Long.BYTES;
      int order =
          Long.compareUnsigned(getWord(memory, offset + last), key.longAt(key.start() + last));
      return order != 0 ? order : length - key.length();
    }
    for (; i < commonLength; i++) {
      int order = Byte.compareUnsigned(memory.get(offset + i), key.array()[key.start() + i]);
      if (order != 0) {
        return order;
      }
    }
    return length - key.length();
  }
}
