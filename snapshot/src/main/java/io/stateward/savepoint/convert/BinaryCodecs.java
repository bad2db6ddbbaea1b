package io.stateward.savepoint.convert;

import io.stateward.savepoint.convert.Container.Codec;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.value.BoundedByteRange;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Splits and joins Flink SQL's binary rows, arrays and maps, byte for byte as Flink's binary
/// writers do. `SqlDecoder` describes the layouts.
///
/// The encoded value of a field is a `Long` if it is fixed-length, a [WideTimestamp], or a slice.
final class BinaryCodecs {
  private static final int MAX_INLINE_LENGTH = 7;
  private static final int WIDE_DECIMAL_SIZE = 16;
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /// A timestamp whose precision exceeds 3.
  record WideTimestamp(long millis, int nanosOfMillisecond) {}

  private enum Storage {
    FIXED,
    /// In the slot if it is short enough.
    BINARY,
    WIDE_DECIMAL,
    WIDE_TIMESTAMP,
    VARIABLE
  }

  private record Slot(Storage storage, int width) {
    static Slot of(SqlType type) {
      Storage storage =
          switch (type) {
            case SqlType.Basic.STRING, SqlType.Basic.BYTES -> Storage.BINARY;
            case SqlType.Basic.VARIANT, SqlType.Basic.BITMAP -> Storage.VARIABLE;
            case SqlType.Basic _ -> Storage.FIXED;
            case SqlType.Decimal decimal ->
                decimal.isCompact() ? Storage.FIXED : Storage.WIDE_DECIMAL;
            case SqlType.Timestamp time ->
                time.isCompact() ? Storage.FIXED : Storage.WIDE_TIMESTAMP;
            default -> Storage.VARIABLE;
          };
      return new Slot(storage, type.getSlotWidth());
    }
  }

  private final Workspace workspace;

  /// The bytes of the current row or array that no field has used, to detect overlapping fields.
  private long unusedBytes;

  BinaryCodecs(Workspace workspace) {
    this.workspace = workspace;
  }

  /// Creates the codec of a row. See [FieldRules#projected] for `isProjected`.
  Codec createRow(List<SqlType> fields, boolean isProjected) {
    return new RowCodec(fields.stream().map(Slot::of).toArray(Slot[]::new), isProjected);
  }

  Codec createArray(SqlType element) {
    Slot slot = Slot.of(element);
    return Codec.of(
        value -> new Parts(unpackArray(open(value), slot)),
        parts -> packArray(parts.values, 0, 1, slot));
  }

  Codec createMap(SqlType key, SqlType value) {
    Slot keySlot = Slot.of(key);
    Slot valueSlot = Slot.of(value);
    return Codec.of(
        map -> unpackMap(open(map), keySlot, valueSlot),
        parts -> {
          Slice keys = packArray(parts.values, 0, 2, keySlot);
          Slice values = packArray(parts.values, 1, 2, valueSlot);
          return workspace
              .begin()
              .addNumber(Integer.reverseBytes(keys.length), 4)
              .addSlice(keys)
              .addSlice(values)
              .end();
        });
  }

  private BoundedByteRange open(Object value) {
    Slice slice = (Slice) value;
    return new BoundedByteRange(workspace.open(slice), slice.from, slice.length);
  }

  private Object[] unpackArray(BoundedByteRange array, Slot slot) {
    long count = array.getSigned(0, 4);
    long headerSize = 4 + 4 * Math.ceilDiv(count, 32);
    unusedBytes =
        (long) array.length() - array.sliceRange(headerSize, count * slot.width()).length();
    Object[] values = new Object[(int) count];
    for (int i = 0; i < count; i++) {
      values[i] =
          array.isBitSet(4, i)
              ? NullableSlot.NULL
              : readSlot(array, headerSize + (long) i * slot.width(), slot);
    }
    return values;
  }

  private Parts unpackMap(BoundedByteRange map, Slot keySlot, Slot valueSlot) {
    BoundedByteRange keyArray = map.sliceRange(4, map.getSigned(0, 4));
    Object[] keys = unpackArray(keyArray, keySlot);
    Object[] values = unpackArray(map.sliceFrom(4L + keyArray.length()), valueSlot);
    if (keys.length != values.length) {
      throw map.newCorruptionException(
          "map size mismatch: " + keys.length + " keys, " + values.length + " values");
    }
    Object[] entries = new Object[2 * keys.length];
    Arrays.setAll(entries, i -> (i % 2 == 0 ? keys : values)[i / 2]);
    return new Parts(entries);
  }

  private Object readSlot(BoundedByteRange parent, long offset, Slot slot) {
    long word = parent.getSigned(offset, slot.width());
    if (slot.storage() == Storage.FIXED) {
      return word;
    }
    if (slot.storage() == Storage.WIDE_TIMESTAMP) {
      return new WideTimestamp(parent.getSigned(word >> 32, 8), (int) word);
    }
    long content = locateContent(parent, offset, slot);
    return new Slice(parent.array(), (int) (content >> 32), (int) content);
  }

  /// Returns the array index of a variable-length field in the high half, and its length in the
  /// low.
  private long locateContent(BoundedByteRange parent, long offset, Slot slot) {
    long word = parent.getSigned(offset, slot.width());
    if (slot.storage() == Storage.BINARY && word < 0) {
      BoundedByteRange inline =
          parent.sliceRange(offset, MAX_INLINE_LENGTH).sliceRange(0, word >> 56 & 0x7f);
      return (long) inline.start() << 32 | inline.length();
    }
    BoundedByteRange content = parent.sliceRange(word >> 32, word & 0xffffffffL);
    unusedBytes -= content.length();
    if (unusedBytes < 0) {
      throw parent.newCorruptionException("variable-length fields overlap");
    }
    return (long) content.start() << 32 | content.length();
  }

  /// Joins every `step`th of `values`, starting at `first`.
  private Slice packArray(Object[] values, int first, int step, Slot slot) {
    int count = values.length / step;
    int headerSize = 4 + 4 * Math.ceilDiv(count, 32);
    int start = workspace.begin().addZeros(roundUp(headerSize + count * slot.width()));
    GrowableByteArray out = workspace.buffer;
    setNumber(out, start, count, 4);
    for (int i = 0; i < count; i++) {
      Object value = values[first + i * step];
      if (NullableSlot.NULL.equals(value)) {
        setBit(out, start + 4, i);
      } else {
        writeSlot(out, start, start + headerSize + i * slot.width(), slot, value);
      }
    }
    return workspace.end();
  }

  private static void writeSlot(
      GrowableByteArray out, int start, int slotIndex, Slot slot, Object value) {
    if (value instanceof Long word) {
      setNumber(out, slotIndex, word, slot.width());
    } else if (value instanceof WideTimestamp(long millis, int nanos)) {
      int index = out.extend(8);
      setNumber(out, index, millis, 8);
      setNumber(out, slotIndex, (long) (index - start) << 32 | nanos, 8);
    } else {
      Slice content = (Slice) value;
      int index = reserveContent(out, start, slotIndex, slot, content.length);
      System.arraycopy(content.bytes, content.from, out.array(), index, content.length);
    }
  }

  /// Writes the slot of a variable-length field, and returns the index for its `length` bytes.
  private static int reserveContent(
      GrowableByteArray out, int start, int slotIndex, Slot slot, int length) {
    if (slot.storage() == Storage.BINARY && length <= MAX_INLINE_LENGTH) {
      setNumber(out, slotIndex, (0x80L | length) << 56, 8);
      return slotIndex;
    }
    int minSize = slot.storage() == Storage.WIDE_DECIMAL ? WIDE_DECIMAL_SIZE : 0;
    int index = addZeroWords(out, Math.max(minSize, roundUp(length)));
    setNumber(out, slotIndex, (long) (index - start) << 32 | length, 8);
    return index;
  }

  /// Appends `size` zero bytes, a multiple of 8, and returns the index of the first.
  private static int addZeroWords(GrowableByteArray out, int size) {
    int start = out.extend(size);
    for (int index = start; index < start + size; index += Long.BYTES) {
      LONG.set(out.array(), index, 0L);
    }
    return start;
  }

  private static void setBit(GrowableByteArray out, int index, int bit) {
    out.array()[index + (bit >> 3)] |= (byte) (1 << (bit & 7));
  }

  /// Writes the low `size` bytes of `value` at `index`, in little-endian order.
  private static void setNumber(GrowableByteArray out, int index, long value, int size) {
    byte[] array = out.array();
    if (size == Long.BYTES) {
      LONG.set(array, index, value);
      return;
    }
    for (int i = 0; i < size; i++) {
      array[index + i] = (byte) (value >> (8 * i));
    }
  }

  private static int roundUp(int size) {
    return (size + 7) & -8;
  }

  private final class RowCodec implements Codec {
    private final Slot[] slots;
    private final boolean isProjected;
    private final int headerSize;

    RowCodec(Slot[] slots, boolean isProjected) {
      this.slots = slots;
      this.isProjected = isProjected;
      headerSize = Math.ceilDiv(8 + slots.length, 64) * 8;
    }

    @Override
    public Parts unpack(Object value) {
      BoundedByteRange row = open(value);
      unusedBytes = row.sliceFrom(getSlotOffset(slots.length)).length();
      Parts parts = new Parts(new Object[slots.length]);
      parts.rowKind = (int) row.getSigned(0, 1);
      Arrays.setAll(parts.values, i -> readField(row, i));
      return parts;
    }

    @Override
    public Object pack(Parts parts) {
      workspace.begin();
      int start = addHeader(workspace.buffer, (byte) parts.rowKind);
      for (int i = 0; i < slots.length; i++) {
        writeField(workspace.buffer, start, i, parts.values[i]);
      }
      return workspace.end();
    }

    @Override
    public @Nullable Transcoder createTranscoder(Codec target, MemberMapping[] members) {
      return target instanceof RowCodec row ? new RowTranscoder(this, row, members) : null;
    }

    int getSlotOffset(int index) {
      return headerSize + 8 * index;
    }

    Object readField(BoundedByteRange row, int index) {
      return row.isBitSet(1, index)
          ? NullableSlot.NULL
          : readSlot(row, getSlotOffset(index), slots[index]);
    }

    /// Appends the header and the empty slots of a row, and returns its index in `out`.
    int addHeader(GrowableByteArray out, byte rowKind) {
      int start = addZeroWords(out, getSlotOffset(slots.length));
      out.array()[start] = rowKind;
      return start;
    }

    void writeField(GrowableByteArray out, int start, int index, Object value) {
      int slotIndex = start + getSlotOffset(index);
      if (!NullableSlot.NULL.equals(value)) {
        writeSlot(out, start, slotIndex, slots[index], value);
        return;
      }
      setBit(out, start + 1, index);
      Storage storage = slots[index].storage();
      if (isProjected && (storage == Storage.WIDE_DECIMAL || storage == Storage.WIDE_TIMESTAMP)) {
        long offset =
            (long) addZeroWords(out, storage == Storage.WIDE_DECIMAL ? WIDE_DECIMAL_SIZE : 8)
                - start;
        setNumber(out, slotIndex, offset << 32, 8);
      }
    }
  }

  /// Moves the fields that keep their values from row to row, and decodes only the others.
  private final class RowTranscoder implements Transcoder {
    private final RowCodec source;
    private final RowCodec target;
    private final MemberMapping[] members;

    /// By source field: whether it is always decoded into `values`.
    private final boolean[] isDecoded;

    /// By source field: whether it is in `words` for the current row, instead of `values`.
    private final boolean[] isWord;

    /// A fixed-length value, or the result of `locateContent`.
    private final long[] words;

    private final Object[] values;

    RowTranscoder(RowCodec source, RowCodec target, MemberMapping[] members) {
      this.source = source;
      this.target = target;
      this.members = members;
      int fieldCount = source.slots.length;
      isDecoded = new boolean[fieldCount];
      isWord = new boolean[fieldCount];
      words = new long[fieldCount];
      values = new Object[fieldCount];
      for (int i = 0; i < fieldCount; i++) {
        isDecoded[i] = source.slots[i].storage() == Storage.WIDE_TIMESTAMP;
      }
      for (MemberMapping member : members) {
        for (int input : member.inputs()) {
          isDecoded[input] |= !member.keepsValue();
        }
      }
    }

    @Override
    public boolean transcode(byte[] bytes, int from, int length, GrowableByteArray out) {
      readFields(new BoundedByteRange(workspace.open(bytes, from, length), from, length));
      int start = target.addHeader(out, bytes[from]);
      for (int i = 0; i < members.length; i++) {
        MemberMapping member = members[i];
        if (!member.keepsValue() || !isWord[member.inputs()[0]]) {
          target.writeField(out, start, i, member.mapper().map(values));
          continue;
        }
        long word = words[member.inputs()[0]];
        int slotIndex = start + target.getSlotOffset(i);
        Slot slot = target.slots[i];
        if (slot.storage() == Storage.FIXED) {
          setNumber(out, slotIndex, word, slot.width());
        } else {
          int index = reserveContent(out, start, slotIndex, slot, (int) word);
          System.arraycopy(bytes, (int) (word >> 32), out.array(), index, (int) word);
        }
      }
      return true;
    }

    private void readFields(BoundedByteRange row) {
      unusedBytes = row.sliceFrom(source.getSlotOffset(words.length)).length();
      for (int i = 0; i < words.length; i++) {
        Slot slot = source.slots[i];
        isWord[i] = !isDecoded[i] && !row.isBitSet(1, i);
        if (!isWord[i]) {
          values[i] = source.readField(row, i);
        } else if (slot.storage() == Storage.FIXED) {
          words[i] = row.getSigned(source.getSlotOffset(i), slot.width());
        } else {
          words[i] = locateContent(row, source.getSlotOffset(i), slot);
        }
      }
    }
  }
}
