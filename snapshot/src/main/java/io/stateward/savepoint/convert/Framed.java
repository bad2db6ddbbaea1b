package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.StoredType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/// An `int` length, then a slice of that length.
final class Framed extends Wrapper {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

  private final Shape inner;
  private final Workspace workspace;

  Framed(Shape inner, Workspace workspace) {
    super(inner.name(), StoredType.LengthPrefixed.class);
    this.inner = inner;
    this.workspace = workspace;
  }

  @Override
  Shape inner() {
    return inner;
  }

  @Override
  Object unwrap(Object value) {
    ByteReader in = workspace.open(value);
    return Workspace.requireEnd(in, Workspace.readSlice(in, in.readCount(1)));
  }

  @Override
  Object wrap(Object value) {
    return workspace.begin().addFramed(value).end();
  }

  @Override
  Transcoder createTranscoder(Transcoder content) {
    return (bytes, from, length, out) -> {
      int contentLength = length - Integer.BYTES;
      if (contentLength < 0 || (int) INT.get(bytes, from) != contentLength) {
        return false;
      }
      int start = out.extend(Integer.BYTES);
      boolean isTranscoded = content.transcode(bytes, from + Integer.BYTES, contentLength, out);
      INT.set(out.array(), start, out.length() - start - Integer.BYTES);
      return isTranscoded;
    };
  }
}
