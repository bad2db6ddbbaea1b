package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.row.KeyGroupAssigner;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.ValueDecoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Computes the `hashCode` that a stored key had in the job, which determines its key group.
///
/// [KeyGroupAssigner] computes it from the bytes where it can. Any other key is deserialized by its
/// own serializer.
final class KeyHashCodeReader {
  private final StoredType type;
  private final StoredType.@Nullable Custom serializer;
  private final ValueDecoder decoder;

  KeyHashCodeReader(SerializerSnapshot key, ValueDecoder decoder) {
    this.type = key.type();
    this.decoder = decoder;
    byte[] bytes = key.bytes();
    ByteBuffer withoutEnvelope =
        ByteBuffer.wrap(bytes, Integer.BYTES, bytes.length - Integer.BYTES).slice();
    this.serializer =
        KeyGroupAssigner.isHashable(type)
            ? null
            : new StoredType.Custom(type.typeName(), withoutEnvelope, List.of(type));
  }

  /// Reads a key from `in`, and returns its `hashCode`.
  ///
  /// @throws UndecodableException if that needs a class which is missing
  int readHashCode(ByteReader in) {
    return serializer == null
        ? KeyGroupAssigner.computeHash(type, in, decoder)
        : Objects.hashCode(decoder.deserializeObject(serializer, in));
  }
}
