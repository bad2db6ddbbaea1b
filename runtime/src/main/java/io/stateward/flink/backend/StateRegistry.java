package io.stateward.flink.backend;

import io.stateward.state.Clock;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.StateTable;
import io.stateward.state.store.TableKind;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredStateMetaInfoBase;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.CommonSerializerKeys;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The states of one backend. It matches the states that a job registers with the restored ones.
final class StateRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(StateRegistry.class);

  final ReadProfiles readProfiles;

  private final KeyedStore store;
  private final Clock clock;
  private final Map<String, RegisteredState> states = new LinkedHashMap<>();

  /// A state that a job has registered, with the serializers to use, which may be reconfigured
  /// ones.
  record Registered<N>(
      RegisteredState state, TypeSerializer<N> namespaces, StateSerializers<?> layout) {}

  StateRegistry(KeyedStore store, Clock clock, ReadProfiles readProfiles) {
    this.readProfiles = readProfiles;
    this.store = store;
    this.clock = clock;
  }

  @Nullable RegisteredState findState(String name) {
    return states.get(name);
  }

  List<RegisteredState> getStates() {
    return List.copyOf(states.values());
  }

  List<StateMetaInfoSnapshot> snapshotMetadata() {
    long now = clock.millis();
    return states.values().stream()
        .map(state -> state.snapshotMetadata(readProfiles.toHeaderOptions(state.name, now), now))
        .toList();
  }

  /// Returns the table for a restored state. After a rescale, several snapshots contain the same
  /// state.
  StateTable restoreTable(StateMetaInfoSnapshot stored) throws StateMigrationException {
    RegisteredStateMetaInfoBase info =
        RegisteredKeyValueStateBackendMetaInfo.fromMetaInfoSnapshot(stored);
    // ForSt's asynchronous backend describes states in another form, which that call converts.
    StateMetaInfoSnapshot snapshot = FlinkAdapter.isAsyncState(stored) ? info.snapshot() : stored;
    StateSerializerSnapshots schema = StateSerializerSnapshots.of(snapshot);
    readProfiles.restoreProfile(snapshot);
    RegisteredState existing = states.get(snapshot.getName());
    if (existing == null) {
      StateTable table =
          store.getOrCreateTable(snapshot.getName(), schema.shape(), schema.hasTimestamps());
      existing = new RegisteredState(table, info, snapshot);
      states.put(existing.name, existing);
    } else if (existing.restored != null
        && !isSameFormat(StateSerializerSnapshots.of(existing.restored), schema)) {
      throw new StateMigrationException(
          ("The subtasks of the snapshot store state '%s' in different formats, because only some had migrated"
                  + " it. Restore at the snapshot's parallelism, and rescale once all have used the state")
              .formatted(existing.name));
    }
    return existing.table;
  }

  private static boolean isSameFormat(
      StateSerializerSnapshots first, StateSerializerSnapshots second)
      throws StateMigrationException {
    if (first.shape() != second.shape() || first.hasTimestamps() != second.hasTimestamps()) {
      return false;
    }
    if (Arrays.equals(serializeSnapshot(first.values()), serializeSnapshot(second.values()))) {
      return true;
    }
    var compatibility =
        StateSerializerSnapshots.resolveCompatibility(
            first.values().restoreSerializer().snapshotConfiguration(), second.values());
    return !compatibility.isIncompatible() && !compatibility.isCompatibleAfterMigration();
  }

  private static byte[] serializeSnapshot(TypeSerializerSnapshot<?> snapshot)
      throws StateMigrationException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    try {
      TypeSerializerSnapshot.writeVersionedSnapshot(out, snapshot);
    } catch (IOException e) {
      throw new StateMigrationException("Could not compare serializers", e);
    }
    return out.getCopyOfBuffer();
  }

  /// Registers a value, list or map state, and migrates its rows if the serializers require it.
  <N> Registered<N> registerState(
      String name,
      StateDescriptor.Type type,
      TypeSerializer<N> namespaces,
      StateSerializers<?> layout)
      throws StateMigrationException {
    RegisteredState state = states.get(name);
    if (state == null) {
      state =
          new RegisteredState(
              store.getOrCreateTable(name, layout.shape(), layout.hasTimestamps()),
              createMetaInfo(name, type, namespaces, layout),
              null);
      states.put(name, state);
      return new Registered<>(state, namespaces, layout);
    }
    StateMetaInfoSnapshot previous = getPreviousMetadata(state);
    Object previousType =
        state.table.getShape() == TableKind.SET
            ? "timers"
            : StateSerializerSnapshots.getStateType(previous);
    if (!previousType.equals(type)) {
      throw new IllegalStateException(
          "Incompatible key/value state types for '%s'. Was [%s], registered with [%s]."
              .formatted(name, previousType, type));
    }
    TypeSerializer<N> resolvedNamespaces =
        StateSerializerSnapshots.resolveKeySerializer(
            "namespace serializer of '" + name + "'",
            namespaces,
            StateSerializerSnapshots.getSerializerSnapshot(
                previous, CommonSerializerKeys.NAMESPACE_SERIALIZER));
    StateSerializers<?> resolved =
        resolveSerializerCompatibility(state, StateSerializerSnapshots.of(previous), layout);
    state.metaInfo = createMetaInfo(name, type, resolvedNamespaces, resolved);
    state.restored = null;
    return new Registered<>(state, resolvedNamespaces, resolved);
  }

  private StateSerializers<?> resolveSerializerCompatibility(
      RegisteredState state, StateSerializerSnapshots before, StateSerializers<?> requested)
      throws StateMigrationException {
    TypeSerializer<?> mapKeys = requested.mapKeys();
    if (mapKeys != null && before.mapKeys() != null) {
      mapKeys =
          StateSerializerSnapshots.resolveKeySerializer(
              "map key serializer of '" + state.name + "'", mapKeys, before.mapKeys());
    }
    StateSerializerSnapshots after =
        StateSerializerSnapshots.of(
            requested.shape(), requested.getStoredSerializer().snapshotConfiguration());
    var compatibility =
        StateSerializerSnapshots.resolveCompatibility(after.values(), before.values());
    if (compatibility.isIncompatible()) {
      throw new StateMigrationException(
          "The new serializer of state '%s' (%s) is incompatible with the previous one (%s)"
              .formatted(state.name, requested.values(), before.values().restoreSerializer()));
    }
    TypeSerializer<?> values = requested.values();
    if (compatibility.isCompatibleWithReconfiguredSerializer()) {
      TypeSerializer<?> reconfigured = compatibility.getReconfiguredSerializer();
      values =
          values instanceof TtlSerializer
              ? new TtlSerializer<>(LongSerializer.INSTANCE, reconfigured)
              : reconfigured;
    }
    StateSerializers<?> resolved =
        new StateSerializers<>(requested.shape(), mapKeys, values, requested.addsTimestamps());
    if (compatibility.isCompatibleAfterMigration()
        || before.hasTimestamps() != after.hasTimestamps()) {
      LOG.info("Migrating state '{}' to its new serializer or TTL", state.name);
      try {
        state.table =
            store.rewriteTable(
                state.name,
                resolved.hasTimestamps(),
                new StateValueMigrator(before, resolved, clock.millis())::migrateRow);
      } catch (RuntimeException e) {
        throw new StateMigrationException("Could not migrate state '" + state.name + "'", e);
      }
    }
    return resolved;
  }

  /// Registers a priority queue. Its elements are stored as row keys, so they cannot be migrated.
  <T> RegisteredState registerQueue(String name, TypeSerializer<T> elements)
      throws StateMigrationException {
    RegisteredStateMetaInfoBase info =
        new RegisteredPriorityQueueStateBackendMetaInfo<>(name, elements);
    RegisteredState state = states.get(name);
    if (state == null) {
      state = new RegisteredState(store.getOrCreateTable(name, TableKind.SET, false), info, null);
      states.put(name, state);
      return state;
    }
    if (state.table.getShape() != TableKind.SET) {
      throw new StateMigrationException("State '" + name + "' is not a priority queue");
    }
    TypeSerializer<T> resolved =
        StateSerializerSnapshots.resolveKeySerializer(
            "priority queue serializer of '" + name + "'",
            elements,
            StateSerializerSnapshots.of(getPreviousMetadata(state)).values());
    state.metaInfo = new RegisteredPriorityQueueStateBackendMetaInfo<>(name, resolved);
    state.restored = null;
    return state;
  }

  private static StateMetaInfoSnapshot getPreviousMetadata(RegisteredState state) {
    return state.restored != null ? state.restored : state.metaInfo.snapshot();
  }

  private static RegisteredStateMetaInfoBase createMetaInfo(
      String name,
      StateDescriptor.Type type,
      TypeSerializer<?> namespaces,
      StateSerializers<?> layout) {
    return new RegisteredKeyValueStateBackendMetaInfo<>(
        type, name, namespaces, layout.getStoredSerializer());
  }
}
