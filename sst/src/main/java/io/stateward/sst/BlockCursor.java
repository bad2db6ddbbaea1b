package io.stateward.sst;

import java.util.Arrays;

/// Iterates over the entries of an SST block. Each key omits the prefix shared with the previous
/// key, except at a restart point.
public final class BlockCursor {
  /// The length of the sequence number and [EntryType] at the end of an internal key.
  public static final int KEY_TRAILER_SIZE = 8;

  /// A hint in the restart count of RocksDB 11's blocks, which does not change their layout.
  private static final int UNIFORM_KEYS_FLAG = 1 << 29;

  private byte[] key = new byte[64];
  private int keyLength;
  private LittleEndianReader entries;
  private int start;
  private int restartCount;
  private int valueOffset;
  private int valueLength;
  private boolean sharesKey;

  public BlockCursor(LittleEndianReader block) {
    entries = sliceEntries(block);
  }

  /// Creates a cursor with no entry.
  public BlockCursor(SstInput source) {
    entries = new LittleEndianReader(source, 0, new byte[0], 0, 0);
  }

  public void reset(LittleEndianReader block) {
    entries = sliceEntries(block);
    keyLength = 0;
  }

  /// The block's reader, positioned after the current key or entry.
  public LittleEndianReader block() {
    return entries;
  }

  /// The array that starts with the current key. It is valid until the cursor moves.
  public byte[] getKey() {
    return key;
  }

  public int getKeyLength() {
    return keyLength;
  }

  /// Returns the length of the current internal key without its trailer.
  public int getUserKeyLength() {
    return getUserKeyLength(keyLength);
  }

  /// The index of the current value in the array of [#block].
  public int getValueOffset() {
    return valueOffset;
  }

  public int getValueLength() {
    return valueLength;
  }

  public LittleEndianReader sliceValue() {
    return entries.sliceRange(valueOffset, valueLength);
  }

  /// Returns the trailer of the current internal key: its sequence number and, in the low byte, its
  /// [EntryType].
  public long readKeyTrailer() {
    return LittleEndianReader.getLong(key, getUserKeyLength());
  }

  boolean sharesKey() {
    return sharesKey;
  }

  public boolean next() {
    if (!readNextKey(true)) {
      return false;
    }
    valueOffset = entries.consumeBytes(valueLength);
    return true;
  }

  /// Moves to the first entry of a data block whose user key is at least `target[from, to)`, and
  /// returns whether there is one.
  public boolean seek(byte[] target, int from, int to) {
    int low = 0;
    int high = restartCount - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      moveToRestart(middle);
      entries.readVarInt();
      int length = entries.readVarInt();
      entries.readVarInt();
      int offset = entries.consumeBytes(length);
      int end = offset + getUserKeyLength(length);
      if (Arrays.compareUnsigned(entries.array, offset, end, target, from, to) < 0) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    moveToRestart(low);
    keyLength = 0;
    while (next()) {
      if (Arrays.compareUnsigned(key, 0, getUserKeyLength(), target, from, to) >= 0) {
        return true;
      }
    }
    return false;
  }

  /// Reads the next entry up to its value. `hasValueLength` is false for delta-encoded index
  /// blocks.
  boolean readNextKey(boolean hasValueLength) {
    if (!entries.hasRemaining()) {
      return false;
    }
    int sharedLength = entries.readVarInt();
    int unsharedLength = entries.readVarInt();
    valueLength = hasValueLength ? entries.readVarInt() : 0;
    if (sharedLength > keyLength) {
      throw entries.newCorruptionException(
          "shared key prefix length " + sharedLength + " exceeds previous key length " + keyLength);
    }
    int offset = entries.consumeBytes(unsharedLength);
    sharesKey = sharedLength > 0;
    // The sum cannot exceed the length of the block, which contains every byte of the key.
    keyLength = sharedLength + unsharedLength;
    if (keyLength > key.length) {
      key = Arrays.copyOf(key, Math.max(keyLength, 2 * key.length));
    }
    System.arraycopy(entries.array, offset, key, sharedLength, unsharedLength);
    return true;
  }

  private int getUserKeyLength(int internalKeyLength) {
    if (internalKeyLength < KEY_TRAILER_SIZE) {
      throw entries.newCorruptionException(
          "internal key length " + internalKeyLength + " is less than its 8-byte trailer");
    }
    return internalKeyLength - KEY_TRAILER_SIZE;
  }

  private void moveToRestart(int restart) {
    entries.cursor = start;
    if (restart > 0) {
      entries.consumeBytes(
          LittleEndianReader.getInt(entries.array, entries.end + restart * Integer.BYTES));
    }
  }

  /// Returns `block` without its restart points and optional hash index, which follow the entries.
  private LittleEndianReader sliceEntries(LittleEndianReader block) {
    long end = block.end - 4L;
    if (end >= block.cursor) {
      int restarts = LittleEndianReader.getInt(block.array, (int) end);
      if (restarts < 0 && end - 2 >= block.cursor) {
        end -= 2 + (LittleEndianReader.getInt(block.array, (int) end - 2) & 0xffff);
      }
      restartCount = restarts & Integer.MAX_VALUE & ~UNIFORM_KEYS_FLAG;
      end -= 4L * restartCount;
    }
    if (end < block.cursor) {
      throw block.newCorruptionException(
          "SST block of "
              + (block.end - block.cursor)
              + " bytes is too short for its restart points");
    }
    start = block.cursor;
    return block.sliceRange(start, (int) end - start);
  }
}
