package io.stateward.savepoint.convert;

import io.stateward.savepoint.convert.Container.Codec;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Splits and joins the containers of Flink's DataStream serializers.
final class SerializedCodecs {
  private final ValueDecoder decoder;
  private final Workspace workspace;

  SerializedCodecs(ValueDecoder decoder, Workspace workspace) {
    this.decoder = decoder;
    this.workspace = workspace;
  }

  /// One value of each of `types`.
  Codec createConcatenation(List<? extends StoredType> types) {
    return new Concatenation(types.toArray(StoredType[]::new));
  }

  private final class Concatenation implements Codec {
    private final StoredType[] fields;

    Concatenation(StoredType[] fields) {
      this.fields = fields;
    }

    @Override
    public Parts unpack(Object value) {
      return readChildren(workspace.open(value), fields, fields.length);
    }

    @Override
    public Object pack(Parts parts) {
      return addChildren(workspace.begin(), parts);
    }

    @Override
    public @Nullable Transcoder createTranscoder(Codec target, MemberMapping[] members) {
      if (!(target instanceof Concatenation)) {
        return null;
      }
      int[] offsets = new int[fields.length + 1];
      Object[] values = new Object[fields.length];
      return (bytes, from, length, out) -> {
        ByteReader in = workspace.open(bytes, from, length);
        for (int i = 0; i < fields.length; i++) {
          decoder.skip(fields[i], in);
          offsets[i + 1] = (int) in.offset();
        }
        if (in.hasRemaining()) {
          return false;
        }
        for (MemberMapping member : members) {
          int start = out.length();
          Transcoder transcoder = member.transcoder();
          if (transcoder != null) {
            int i = member.inputs()[0];
            if (transcoder.transcode(bytes, from + offsets[i], offsets[i + 1] - offsets[i], out)) {
              continue;
            }
            out.truncate(start);
          }
          for (int i : member.inputs()) {
            values[i] = new Slice(bytes, from + offsets[i], offsets[i + 1] - offsets[i]);
          }
          Slice value = (Slice) member.mapper().map(values);
          out.add(value.bytes, value.from, value.length);
        }
        return true;
      };
    }
  }

  /// An `int` count of entries, then one value of each of `entry` for each.
  Codec createCounted(List<StoredType> entry) {
    StoredType[] types = entry.toArray(StoredType[]::new);
    return Codec.of(
        value -> {
          ByteReader in = workspace.open(value);
          return readChildren(in, types, in.readCount(types.length) * types.length);
        },
        parts ->
            addChildren(workspace.begin().addNumber(parts.values.length / types.length, 4), parts));
  }

  /// An `int` count, a null bit for each element, then the other elements.
  Codec createMaskedList(StoredType element) {
    return Codec.of(
        value -> {
          ByteReader in = workspace.open(value);
          return readMasked(in, List.of(element), in.readCount(0), 0);
        },
        parts -> addMasked(workspace.begin().addNumber(parts.values.length, 4), parts, 0));
  }

  /// Two bits for the kind, a null bit for each field, then the other fields.
  Codec createRow(StoredType.Row row) {
    int kindBits = row.hasKind() ? 2 : 0;
    return Codec.of(
        value -> readMasked(workspace.open(value), row.parts(), row.parts().size(), kindBits),
        parts -> addMasked(workspace.begin(), parts, kindBits));
  }

  private Parts readChildren(ByteReader in, StoredType[] types, int count) {
    Object[] values = new Object[count];
    for (int i = 0, type = 0; i < count; i++, type = type + 1 == types.length ? 0 : type + 1) {
      values[i] = readChild(types[type], in);
    }
    return Workspace.requireEnd(in, new Parts(values));
  }

  private Slice readChild(StoredType type, ByteReader in) {
    long start = in.offset();
    decoder.skip(type, in);
    return Workspace.sliceSince(in, start);
  }

  private static Slice addChildren(Workspace out, Parts parts) {
    for (Object child : parts.values) {
      if (!NullableSlot.NULL.equals(child)) {
        out.addSlice(child);
      }
    }
    return out.end();
  }

  private Parts readMasked(ByteReader in, List<StoredType> types, int count, int kindBits) {
    byte[] mask = in.readBytes(Math.ceilDiv(kindBits + count, 8));
    Parts parts = new Parts(new Object[count]);
    for (int bit = 0; bit < kindBits + count; bit++) {
      boolean isSet = (mask[bit >> 3] & 0x80 >> (bit & 7)) != 0;
      int index = bit - kindBits;
      if (index < 0) {
        parts.rowKind |= isSet ? 1 << bit : 0;
      } else {
        parts.values[index] =
            isSet ? NullableSlot.NULL : readChild(types.get(index % types.size()), in);
      }
    }
    return Workspace.requireEnd(in, parts);
  }

  private static Slice addMasked(Workspace out, Parts parts, int kindBits) {
    int bitCount = kindBits + parts.values.length;
    int mask = out.addZeros(Math.ceilDiv(bitCount, 8));
    for (int bit = 0; bit < bitCount; bit++) {
      if (bit < kindBits
          ? (parts.rowKind >> bit & 1) != 0
          : NullableSlot.NULL.equals(parts.values[bit - kindBits])) {
        out.buffer.array()[mask + (bit >> 3)] |= (byte) (0x80 >> (bit & 7));
      }
    }
    return addChildren(out, parts);
  }
}
