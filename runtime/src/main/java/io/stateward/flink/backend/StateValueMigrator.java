package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import io.stateward.state.store.TableKind;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/// Rewrites a row's value for a new serializer, and adds or removes timestamps. An added timestamp
/// is the migration time.
final class StateValueMigrator {
  private final TableKind shape;
  private final Codec<?> sourceCodec;
  private final Codec<Object> targetCodec;
  private final boolean targetHasTimestamps;
  private final boolean sourceHasTimestamps;
  private final long now;
  private final Bytes out = new Bytes();

  @SuppressWarnings(
      "unchecked") // The compatibility check has established that the value types match.
  StateValueMigrator(StateSerializerSnapshots before, StateSerializers<?> after, long now) {
    this.shape = before.shape();
    this.sourceCodec = new SerializerCodec<>(before.restoreValueSerializer());
    this.targetCodec =
        new SerializerCodec<>((TypeSerializer<Object>) after.getStoredValueSerializer());
    this.sourceHasTimestamps = before.hasTimestamps();
    this.targetHasTimestamps = after.hasTimestamps();
    this.now = now;
  }

  /// Returns the migrated value, or null to delete the row.
  @Nullable Bytes migrateRow(Bytes row) {
    out.clear();
    if (shape == TableKind.MAP) {
      boolean isNull = row.getByte() != 0;
      if (isNull && sourceHasTimestamps) {
        // With a TTL, the null flag marks an expired entry.
        return null;
      }
      out.putByte(isNull && !targetHasTimestamps ? 1 : 0);
      if (isNull) {
        if (targetHasTimestamps) {
          targetCodec.write(new TtlValue<>(null, now), out);
        }
        return out;
      }
    }
    migrateValue(row);
    while (shape == TableKind.LIST && !row.isEmpty()) {
      out.putByte(row.getByte());
      migrateValue(row);
    }
    return out;
  }

  @SuppressWarnings("NullAway") // A stored null was written by a serializer that accepts null.
  private void migrateValue(Bytes row) {
    Object value = sourceCodec.read(row);
    if (targetHasTimestamps && !sourceHasTimestamps) {
      value = new TtlValue<>(value, now);
    } else if (sourceHasTimestamps && !targetHasTimestamps) {
      value = ((TtlValue<?>) value).getUserValue();
    }
    targetCodec.write(value, out);
  }
}
