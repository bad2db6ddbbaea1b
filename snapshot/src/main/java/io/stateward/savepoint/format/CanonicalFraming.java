package io.stateward.savepoint.format;

/// The framing of a key group in a canonical savepoint or a full RocksDB checkpoint.
///
/// A key group starts with a 2-byte state index. Each record is a key, including its key-group
/// prefix, and a value, each preceded by a 4-byte length. The most significant bit of the key is
/// set if another state index follows the record.
public final class CanonicalFraming {
  /// The state index that ends a key group.
  public static final int END_OF_KEY_GROUP = 0xffff;

  private static final int INDEX_FOLLOWS = 0x80;

  private CanonicalFraming() {}

  /// Whether a state index follows the record whose key starts at `bytes[keyIndex]`.
  public static boolean isFollowedByIndex(byte[] bytes, int keyIndex) {
    return (bytes[keyIndex] & INDEX_FOLLOWS) != 0;
  }

  public static void setFollowedByIndex(byte[] bytes, int keyIndex) {
    bytes[keyIndex] |= (byte) INDEX_FOLLOWS;
  }

  /// The key group of the key that starts at `bytes[keyIndex]`.
  public static int getKeyGroup(byte[] bytes, int keyIndex, int prefixLength) {
    int first = bytes[keyIndex] & (INDEX_FOLLOWS - 1);
    return prefixLength == 1 ? first : first << Byte.SIZE | (bytes[keyIndex + 1] & 0xff);
  }
}
