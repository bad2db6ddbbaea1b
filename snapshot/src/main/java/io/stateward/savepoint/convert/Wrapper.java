package io.stateward.savepoint.convert;

import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// A level of encoding around one value, such as a null flag or a length. It adds no field.
abstract non-sealed class Wrapper extends Shape {
  Wrapper(String name, @Nullable Object format) {
    super(name, format);
  }

  /// Creates a wrapper that has no encoding of null of its own.
  static Wrapper of(
      Shape inner, Object format, UnaryOperator<Object> unwrap, UnaryOperator<Object> wrap) {
    return new Wrapper(inner.name(), format) {
      @Override
      Shape inner() {
        return inner;
      }

      @Override
      Object unwrap(Object value) {
        return unwrap.apply(value);
      }

      @Override
      Object wrap(Object value) {
        return wrap.apply(value);
      }
    };
  }

  abstract Shape inner();

  /// Returns the inner value, or null if this level encodes null.
  abstract @Nullable Object unwrap(Object value);

  abstract Object wrap(Object value);

  /// Wraps an inner value that is null. Returns null if the outermost null flag is to encode it.
  @Nullable Object wrapNull() {
    return wrap(inner().orEncodedNull(null));
  }

  /// Returns the transcoder to a wrapper of the same format that applies `inner` to the content, if
  /// this format has one.
  @Nullable Transcoder createTranscoder(Transcoder inner) {
    return null;
  }

  /// Whether this level rejects null, although its format can encode it.
  boolean rejectsNull() {
    return false;
  }

  @Override
  @Nullable Object findNull() {
    Object encoded = inner().findNull();
    return encoded == null ? null : wrap(encoded);
  }

  @Override
  String className() {
    return inner().className();
  }
}
