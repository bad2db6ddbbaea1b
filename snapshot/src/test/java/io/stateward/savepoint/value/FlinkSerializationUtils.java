package io.stateward.savepoint.value;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.SerializerSnapshotReader;
import io.stateward.savepoint.type.StoredType;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataOutputSerializer;

/// Serializes values and serializer snapshots with Flink's serializers.
public final class FlinkSerializationUtils {
  private FlinkSerializationUtils() {}

  public static byte[] serializeSnapshot(TypeSerializer<?> serializer) {
    try {
      var out = new DataOutputSerializer(64);
      TypeSerializerSnapshotSerializationUtil.writeSerializerSnapshot(
          out, serializer.snapshotConfiguration());
      return out.getCopyOfBuffer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <T> byte[] serializeValue(TypeSerializer<T> serializer, T value) {
    try {
      var out = new DataOutputSerializer(64);
      serializer.serialize(value, out);
      return out.getCopyOfBuffer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static StoredType parseType(TypeSerializer<?> serializer) {
    return parseType(serializeSnapshot(serializer));
  }

  public static StoredType parseType(byte[] snapshot) {
    return SerializerSnapshotReader.readHeader(
            createReader(snapshot), snapshot.length, SerializerSnapshotReader::readSnapshot)
        .type();
  }

  public static ByteReader createReader(byte[] bytes) {
    return ByteReader.of("test", bytes);
  }
}
