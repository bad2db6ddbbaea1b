package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.TemporaryClassLoaderContext;

/// A Flink serializer as a codec of the store.
final class SerializerCodec<T> implements Codec<T> {
  private final TypeSerializer<T> serializer;
  private final DataOutputSerializer output = new DataOutputSerializer(128);
  private final DataInputDeserializer input = new DataInputDeserializer();

  SerializerCodec(TypeSerializer<T> serializer) {
    this.serializer = serializer;
  }

  @Override
  public void write(T value, Bytes out) {
    output.clear();
    try {
      serializer.serialize(value, output);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not serialize state with " + serializer, e);
    }
    out.put(output.getSharedBuffer(), 0, output.length());
  }

  @Override
  public T read(Bytes in) {
    input.setBuffer(in.array(), in.start(), in.length());
    try {
      T value = serializer.deserialize(input);
      in.skip(input.getPosition() - in.start());
      return value;
    } catch (IOException e) {
      throw new UncheckedIOException("Could not deserialize state with " + serializer, e);
    }
  }

  /// Serializers may load classes through the context class loader, which RocksDB's threads do not
  /// have.
  @Override
  public Codec<T> forAnotherThread() {
    Codec<T> threadCodec = new SerializerCodec<>(serializer.duplicate());
    ClassLoader userClassLoader = Thread.currentThread().getContextClassLoader();
    return Codec.of(
        threadCodec::write,
        in -> {
          try (var _ = TemporaryClassLoaderContext.of(userClassLoader)) {
            return threadCodec.read(in);
          }
        });
  }
}
