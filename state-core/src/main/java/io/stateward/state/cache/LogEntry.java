package io.stateward.state.cache;

import io.stateward.state.Bytes;
import io.stateward.state.memory.NativeKeys;
import io.stateward.state.table.PointTable;
import io.stateward.state.table.RowBatch;
import java.nio.ByteBuffer;

/// A view of one entry of the [CacheLog], which starts at `offset` in `page`.
///
/// ```
/// size:4 table:2 kind:1 flags:1 keyLength:4 valueLength:4 key value spare [link:8]
/// ```
///
/// The padding entry at the end of a page has only the first eight bytes.
record LogEntry(ByteBuffer page, int offset, long address) {
  static final int HEADER_BYTES = 16;

  /// Kind: a complete value.
  static final byte VALUE = 0;

  /// Kind: the row does not exist.
  static final byte TOMBSTONE = 1;

  /// Kind: parts appended to a list. The link is the address of the previous entry, if there is
  /// one.
  static final byte APPENDED = 2;

  /// Kind: see [GroupIndex].
  static final byte DIRECTORY = 3;

  /// Kind: see [GroupIndex].
  static final byte ROOT = 4;

  /// Kind: a complete list, of which a flush appends only the parts from the offset in the link.
  static final byte EXTENDED = 5;

  /// Flag: the hash index or a directory references the entry.
  static final int LIVE = 1;

  /// Flag: the flush of this log range writes the entry. Immutable once frozen.
  static final int DIRTY = 2;

  /// Flag: neither RocksDB nor the frozen part of the log has this key. Once frozen, it says only
  /// that this was so when the entry was written.
  static final int FRESH = 4;

  /// Flag: the entry has been read since it was written or moved.
  static final int READ = 8;

  /// Flag: the last eight bytes are a link. For a row of a sorted table, that is its group's
  /// length.
  static final int LINKED = 16;

  /// Flag of a directory: it has every row of its range.
  static final int COMPLETE = 32;

  void writeHeader(int size, int table, int flags) {
    page.putInt(offset, size);
    page.putShort(offset + 4, (short) table);
    setFlags(flags);
  }

  int getSize() {
    return page.getInt(offset);
  }

  int getTableId() {
    return Short.toUnsignedInt(page.getShort(offset + 4));
  }

  byte getKind() {
    return page.get(offset + 6);
  }

  void setKind(byte kind) {
    page.put(offset + 6, kind);
  }

  int getFlags() {
    return page.get(offset + 7);
  }

  void setFlags(int flags) {
    page.put(offset + 7, (byte) flags);
  }

  boolean hasFlag(int flag) {
    return (getFlags() & flag) != 0;
  }

  void addFlags(int flags) {
    setFlags(getFlags() | flags);
  }

  void clearFlags(int flags) {
    setFlags(getFlags() & ~flags);
  }

  int getKeyLength() {
    return page.getInt(offset + 8);
  }

  int getValueLength() {
    return page.getInt(offset + 12);
  }

  void setValueLength(int length) {
    page.putInt(offset + 12, length);
  }

  long getLink() {
    return page.getLong(offset + getSize() - Long.BYTES);
  }

  void setLink(long link) {
    page.putLong(offset + getSize() - Long.BYTES, link);
  }

  int getKeyOffset() {
    return offset + HEADER_BYTES;
  }

  int getValueOffset() {
    return getKeyOffset() + getKeyLength();
  }

  /// Returns the maximum value length, in bytes.
  int getValueCapacity() {
    return getSize() - HEADER_BYTES - getKeyLength() - (hasFlag(LINKED) ? Long.BYTES : 0);
  }

  void setKey(Bytes key) {
    page.putInt(offset + 8, key.length());
    page.put(getKeyOffset(), key.array(), key.start(), key.length());
  }

  void setValue(Bytes value) {
    setValueLength(value.length());
    page.put(getValueOffset(), value.array(), value.start(), value.length());
  }

  /// Adds the list separator and `part` to the value.
  void append(Bytes part) {
    int end = getValueOffset() + getValueLength();
    page.put(end, PointTable.SEPARATOR);
    page.put(end + 1, part.array(), part.start(), part.length());
    setValueLength(getValueLength() + 1 + part.length());
  }

  void copyKeyTo(Bytes out) {
    copyBytes(getKeyOffset(), getKeyLength(), out);
  }

  Bytes copyKey() {
    Bytes key = new Bytes(new byte[getKeyLength()], 0, 0);
    copyKeyTo(key);
    return key;
  }

  void copyValueTo(Bytes out) {
    copyBytes(getValueOffset(), getValueLength(), out);
  }

  void copyRowTo(RowBatch rows) {
    copyBytes(getKeyOffset(), getKeyLength() + getValueLength(), rows.getData());
    rows.endRow(getKeyLength());
  }

  /// Copies the entry's value into `value`, sets [#READ], and returns whether the row exists.
  boolean readValue(Bytes value) {
    addFlags(READ);
    value.clear();
    copyValueTo(value);
    return getKind() != TOMBSTONE;
  }

  /// The eight key bytes at `index`, with zeros past the end of the key.
  long getKeyWord(int index) {
    int remainingLength = getKeyLength() - index;
    if (remainingLength >= Long.BYTES) {
      return NativeKeys.getWord(page, getKeyOffset() + index);
    }
    // The header precedes the key, so the eight bytes before any key's end can be read.
    return remainingLength <= 0
        ? 0
        : NativeKeys.getWord(page, getValueOffset() - Long.BYTES) << (64 - 8 * remainingLength);
  }

  /// Compares the entry's key with `key`. Their first `commonPrefixLength` bytes must be equal.
  int compareKey(Bytes key, int commonPrefixLength) {
    return NativeKeys.compare(page, getKeyOffset(), getKeyLength(), key, commonPrefixLength);
  }

  private void copyBytes(int from, int length, Bytes out) {
    int target = out.extend(length);
    page.get(from, out.array(), target, length);
  }
}
