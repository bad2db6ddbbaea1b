package io.stateward.state;

import java.nio.charset.StandardCharsets;
import java.util.function.BiConsumer;
import java.util.function.Function;

/// Serializes and deserializes values.
///
/// `read` must consume exactly the bytes that `write` wrote, since other values may follow. Equal
/// keys must serialize to equal bytes. A map iterates in the unsigned order of its serialized keys.
public interface Codec<T> {
  /// Eight bytes, big-endian.
  Codec<Long> LONG = of((value, out) -> out.putLong(value), Bytes::getLong);

  /// Four bytes, big-endian.
  Codec<Integer> INT = of((value, out) -> out.putInt(value), Bytes::getInt);

  /// One byte.
  Codec<Boolean> BOOLEAN = of((value, out) -> out.putByte(value ? 1 : 0), in -> in.getByte() != 0);

  /// The length in four bytes, then the bytes.
  Codec<byte[]> BYTES =
      of(
          (value, out) -> {
            out.putInt(value.length);
            out.put(value, 0, value.length);
          },
          in -> in.get(in.getInt()));

  /// UTF-8, written as [#BYTES].
  Codec<String> STRING =
      of(
          (value, out) -> BYTES.write(value.getBytes(StandardCharsets.UTF_8), out),
          in -> new String(BYTES.read(in), StandardCharsets.UTF_8));

  /// Appends `value` to `out`.
  void write(T value, Bytes out);

  /// Reads one value from the start of `in`.
  T read(Bytes in);

  /// Returns a codec that another thread may use concurrently with this one. A codec with mutable
  /// fields must override this.
  default Codec<T> forAnotherThread() {
    return this;
  }

  /// Creates a codec from two functions, which must be thread-safe.
  static <T> Codec<T> of(BiConsumer<T, Bytes> writer, Function<Bytes, T> reader) {
    return new Codec<>() {
      @Override
      public void write(T value, Bytes out) {
        writer.accept(value, out);
      }

      @Override
      public T read(Bytes in) {
        return reader.apply(in);
      }
    };
  }
}
