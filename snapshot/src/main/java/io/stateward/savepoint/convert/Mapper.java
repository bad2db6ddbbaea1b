package io.stateward.savepoint.convert;

import org.jspecify.annotations.Nullable;

/// Converts the encoded values of one shape to those of another.
interface Mapper {
  /// The mapper between two shapes that encode every value equally.
  Mapper COPY = value -> value;

  /// Returns the converted value, or null for the caller to encode null.
  @Nullable Object map(Object value);

  /// Returns the faster form of this mapper, if it has one.
  default @Nullable Transcoder findTranscoder() {
    return isCopy() ? Transcoder.COPY : null;
  }

  /// Returns `mapper` with `transcoder` as its faster form.
  static Mapper withTranscoder(Mapper mapper, @Nullable Transcoder transcoder) {
    if (transcoder == null) {
      return mapper;
    }
    return new Mapper() {
      @Override
      public @Nullable Object map(Object value) {
        return mapper.map(value);
      }

      @Override
      public Transcoder findTranscoder() {
        return transcoder;
      }
    };
  }

  default boolean isCopy() {
    return equals(COPY);
  }
}
