package io.stateward.flink.backend;

import static io.stateward.flink.backend.StateSerializerSnapshots.resolveCompatibility;

import io.stateward.state.store.TableKind;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;

/// Predicts how this backend restores a keyed state, for a check that runs before the restore.
public final class StateCompatibility {
  private StateCompatibility() {}

  /// Compares the serializers of a whole value, list or map. A TTL that is enabled or disabled
  /// requires a migration, also on the Flink releases whose own backends reject that change.
  public static TypeSerializerSchemaCompatibility<?> resolveStateCompatibility(
      StateDescriptor.Type type,
      TypeSerializerSnapshot<?> current,
      TypeSerializerSnapshot<?> previous) {
    TableKind kind = StateSerializers.toShape(type);
    StateSerializerSnapshots after = StateSerializerSnapshots.of(kind, current);
    StateSerializerSnapshots before = StateSerializerSnapshots.of(kind, previous);
    if (after.mapKeys() != null && before.mapKeys() != null) {
      var keys = resolveCompatibility(after.mapKeys(), before.mapKeys());
      if (keys.isIncompatible() || keys.isCompatibleAfterMigration()) {
        return TypeSerializerSchemaCompatibility.incompatible();
      }
    }
    var values = resolveCompatibility(after.values(), before.values());
    return values.isIncompatible() || after.hasTimestamps() == before.hasTimestamps()
        ? values
        : TypeSerializerSchemaCompatibility.compatibleAfterMigration();
  }
}
