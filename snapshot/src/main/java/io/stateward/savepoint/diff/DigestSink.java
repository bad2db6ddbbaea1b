package io.stateward.savepoint.diff;

import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.row.Cell;
import io.stateward.savepoint.row.RowCursor;
import io.stateward.savepoint.value.JsonSink;
import io.stateward.savepoint.value.Undecoded;
import io.stateward.savepoint.value.ValueSink;
import java.util.Arrays;

/// Computes a 64-bit digest of a row. It ignores the order within sets, maps and objects, because
/// the heap and RocksDB backends store the same `HashMap` in different orders.
final class DigestSink implements ValueSink {
  /// The estimated JSON overhead in bytes of one token, excluding its text.
  private static final int TOKEN_OVERHEAD_BYTES = 16;

  private enum Tag {
    NULL,
    BOOL,
    INTEGER,
    FLOAT,
    TEXT,
    BYTES,
    UNDECODED,
    ROW_KIND,
    LIST,
    UNORDERED
  }

  /// An open container. An unordered one sums the digests of its items, each of `itemParts` tokens.
  private static final class Level {
    int itemParts;
    int tokenCount;
    long itemDigest;
    long sum;
  }

  private final long seed;
  private Level[] levels = {new Level()};
  private int depth;
  private long size;

  /// A random `seed` prevents deliberately constructed collisions.
  DigestSink(long seed) {
    this.seed = seed;
  }

  /// Returns the digest of the fields that identify `row` within its state. A key can have many
  /// timers, so a timer's identity includes its timestamp.
  long digestIdentity(RowCursor row) {
    size = 0;
    levels[0].itemDigest = seed;
    add(row.subtask());
    addCell(row.key());
    addCell(row.namespace());
    add(row.index());
    addCell(row.mapKey());
    if (row.state().kind() == StateKind.TIMERS) {
      addCell(row.value());
    }
    return levels[0].itemDigest;
  }

  /// Returns the digest of the entire row. [#digestIdentity] must have just been called with `row`.
  long digestRow(RowCursor row) {
    addCell(row.value());
    if (row.hasLastWrite()) {
      add(row.lastWrite());
    }
    return levels[0].itemDigest;
  }

  /// The estimated JSON size in bytes of the last row.
  long getEstimatedSize() {
    return size;
  }

  private void addCell(Cell cell) {
    if (cell.isPresent()) {
      cell.decodeInto(this);
    }
  }

  @Override
  public void writeNull() {
    add(getInitialDigest(Tag.NULL));
  }

  @Override
  public void writeBoolean(boolean value) {
    add(mix(getInitialDigest(Tag.BOOL), value ? 1 : 0));
  }

  @Override
  public void writeLong(long value) {
    add(mix(getInitialDigest(Tag.INTEGER), value));
  }

  @Override
  public void writeFloat(float value) {
    writeDouble(value);
  }

  @Override
  public void writeDouble(double value) {
    add(mix(getInitialDigest(Tag.FLOAT), Double.doubleToLongBits(value)));
  }

  @Override
  public void writeString(String value) {
    add(digestChars(getInitialDigest(Tag.TEXT), value));
  }

  @Override
  public void writeAscii(byte[] bytes, int from, int length) {
    add(digestBytes(getInitialDigest(Tag.TEXT), bytes, from, length));
  }

  @Override
  public void writeBytes(byte[] bytes, int from, int length) {
    add(digestBytes(getInitialDigest(Tag.BYTES), bytes, from, length));
  }

  @Override
  public void writeScalar(Object value) {
    writeString(JsonSink.formatScalar(value));
  }

  @Override
  public void writeUndecoded(Undecoded value) {
    add(digestChars(getInitialDigest(Tag.UNDECODED), value.base64()));
  }

  @Override
  public void setRowKind(String kind) {
    levels[depth].itemDigest =
        mix(levels[depth].itemDigest, digestChars(getInitialDigest(Tag.ROW_KIND), kind));
  }

  @Override
  public void beginContainer(Container container) {
    if (++depth == levels.length) {
      levels = Arrays.copyOf(levels, depth + 1);
      levels[depth] = new Level();
    }
    Level level = levels[depth];
    level.itemParts = container == Container.LIST ? 0 : container == Container.SET ? 1 : 2;
    level.tokenCount = 0;
    level.itemDigest = seed;
    level.sum = 0;
  }

  @Override
  public void writeFieldName(String name) {
    writeString(name);
  }

  @Override
  public void endContainer(Container container) {
    Level level = levels[depth--];
    add(
        container == Container.LIST
            ? mix(getInitialDigest(Tag.LIST), level.itemDigest)
            : mix(getInitialDigest(Tag.UNORDERED), level.sum));
  }

  private void add(long part) {
    size += TOKEN_OVERHEAD_BYTES;
    Level level = levels[depth];
    level.itemDigest = mix(level.itemDigest, part);
    if (level.itemParts > 0 && ++level.tokenCount == level.itemParts) {
      level.sum += level.itemDigest;
      level.itemDigest = seed;
      level.tokenCount = 0;
    }
  }

  @SuppressWarnings("EnumOrdinal") // Digests are not persisted.
  private long getInitialDigest(Tag tag) {
    return mix(seed, tag.ordinal());
  }

  /// Mixes four characters in each round, so that the result equals that of [#digestBytes] for
  /// ASCII.
  private long digestChars(long start, String text) {
    long digest = mix(start, text.length());
    long word = 0;
    for (int i = 0; i < text.length(); i++) {
      word = word << 16 | text.charAt(i);
      digest = (i & 3) == 3 ? mix(digest, word) : digest;
    }
    size += text.length();
    return mix(digest, word);
  }

  private long digestBytes(long start, byte[] bytes, int from, int length) {
    long digest = mix(start, length);
    long word = 0;
    for (int i = 0; i < length; i++) {
      word = word << 16 | (bytes[from + i] & 0xff);
      digest = (i & 3) == 3 ? mix(digest, word) : digest;
    }
    size += length;
    return mix(digest, word);
  }

  /// Applies the SplitMix64 finalizer to a non-commutative combination of `digest` and `part`.
  private static long mix(long digest, long part) {
    long mixed = digest * 0x9e3779b97f4a7c15L + part;
    mixed = (mixed ^ mixed >>> 30) * 0xbf58476d1ce4e5b9L;
    mixed = (mixed ^ mixed >>> 27) * 0x94d049bb133111ebL;
    return mixed ^ mixed >>> 31;
  }
}
