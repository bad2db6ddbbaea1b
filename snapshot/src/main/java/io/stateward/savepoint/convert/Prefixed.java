package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.StoredType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Constant bytes, then a value: one branch of a [Choice], or a null flag.
final class Prefixed extends Wrapper {
  private final Slice prefix;
  private final @Nullable Slice encodedNull;
  private final boolean rejectsNull;
  private final Shape inner;
  private final Workspace workspace;

  private Prefixed(
      Slice prefix,
      @Nullable Slice encodedNull,
      boolean rejectsNull,
      Shape inner,
      Workspace workspace) {
    super(inner.name(), Arrays.asList(prefix, encodedNull));
    this.prefix = prefix;
    this.encodedNull = encodedNull;
    this.rejectsNull = rejectsNull;
    this.inner = inner;
    this.workspace = workspace;
  }

  static Prefixed ofBranch(byte[] prefix, Shape inner, Workspace workspace) {
    return new Prefixed(Slice.of(prefix), null, false, inner, workspace);
  }

  static Prefixed ofNullFlag(
      StoredType.NullFlagged type, boolean rejectsNull, Shape inner, Workspace workspace) {
    if (type.padding() < 0 || type.padding() > ByteReader.MAX_BUFFERED_RANGE_SIZE) {
      throw new ConversionException("invalid null padding of " + type.padding() + " bytes");
    }
    byte[] encodedNull = new byte[1 + type.padding()];
    encodedNull[0] = (byte) (type.nullFlag() ? 1 : 0);
    Slice prefix = Slice.of((byte) (1 - encodedNull[0]));
    return new Prefixed(prefix, Slice.of(encodedNull), rejectsNull, inner, workspace);
  }

  void appendPrefix(GrowableByteArray out) {
    out.add(prefix.bytes, prefix.from, prefix.length);
  }

  boolean matches(Object value) {
    return ((Slice) value).startsWith(prefix);
  }

  @Override
  Shape inner() {
    return inner;
  }

  @Override
  @Nullable Object unwrap(Object value) {
    if (matches(value)) {
      Slice slice = (Slice) value;
      return new Slice(slice.bytes, slice.from + prefix.length, slice.length - prefix.length);
    }
    if (!value.equals(encodedNull)) {
      throw workspace.open(value).newCorruptionException("invalid null flag");
    }
    return null;
  }

  @Override
  Object wrap(Object value) {
    return workspace.begin().addSlice(prefix).addSlice(value).end();
  }

  @Override
  @Nullable Object wrapNull() {
    return encodedNull == null ? super.wrapNull() : null;
  }

  @Override
  Transcoder createTranscoder(Transcoder content) {
    byte[] expected = prefix.toByteArray();
    return (bytes, from, length, out) -> {
      if (length < expected.length) {
        return false;
      }
      for (int i = 0; i < expected.length; i++) {
        if (bytes[from + i] != expected[i]) {
          return false;
        }
        out.add(expected[i]);
      }
      return content.transcode(bytes, from + expected.length, length - expected.length, out);
    };
  }

  @Override
  boolean rejectsNull() {
    return rejectsNull;
  }

  @Override
  @Nullable Object findNull() {
    return rejectsNull ? null : encodedNull;
  }
}
