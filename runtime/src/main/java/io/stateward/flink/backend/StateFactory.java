package io.stateward.flink.backend;

import io.stateward.common.KeepFirstStateNames;
import io.stateward.flink.backend.FlinkState.Binding;
import io.stateward.reads.ReadProfile;
import io.stateward.state.Bytes;
import io.stateward.state.Clock;
import io.stateward.state.Codec;
import io.stateward.state.Ttl;
import io.stateward.state.store.TtlPolicy;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.runtime.state.KeyExtractorFunction;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.PriorityComparator;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.heap.KeyGroupPartitionedPriorityQueue;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.util.StateMigrationException;

/// Creates states and priority queues from a job's descriptors.
final class StateFactory<K> {
  private final StateRegistry registry;
  private final CompositeKeyCodec<K> keys;
  private final Clock clock;
  private final OperatorTtlResolver ttlResolver;
  private final BackendOptions options;
  private final StateMetrics metrics;

  StateFactory(
      StateRegistry registry,
      CompositeKeyCodec<K> keys,
      Clock clock,
      OperatorTtlResolver ttls,
      BackendOptions options,
      StateMetrics metrics) {
    this.registry = registry;
    this.keys = keys;
    this.clock = clock;
    this.ttlResolver = ttls;
    this.options = options;
    this.metrics = metrics;
  }

  /// A descriptor whose values are Flink's `TtlValue`s comes from Flink's TTL wrappers, which the
  /// changelog backend and the State Processor API add. They apply the TTL on reads and writes, so
  /// the store only removes expired rows in compaction.
  static boolean isForFlinkTtlWrappers(StateDescriptor<?, ?> descriptor) {
    return TtlSerializer.isTtlStateSerializer(descriptor.getSerializer());
  }

  /// @param applyTtl false where Flink's wrappers apply the descriptor's TTL
  <N> InternalKvState<K, N, ?> createState(
      TypeSerializer<N> namespaces, StateDescriptor<?, ?> descriptor, boolean applyTtl)
      throws Exception {
    StateTtlConfig declared = descriptor.getTtlConfig();
    Ttl ttl = ttlResolver.resolveTtl(descriptor);
    if (!applyTtl && !Objects.equals(ttl, TtlConverter.fromFlink(declared))) {
      throw new IllegalConfigurationException(
          "The configuration cannot change the TTL of state '"
              + descriptor.getName()
              + "' while Flink's changelog backend is enabled");
    }
    boolean addsTimestamps = applyTtl && ttl != null;
    StateRegistry.Registered<N> registered =
        registry.registerState(
            descriptor.getName(),
            descriptor.getType(),
            namespaces,
            StateSerializers.of(descriptor.getType(), descriptor.getSerializer(), addsTimestamps));
    RegisteredState state = registered.state();
    StateSerializers<?> layout = registered.layout();
    Optional<ReadProfile> profile =
        registry.readProfiles.registerState(
            state.name, addsTimestamps ? ttl : null, isKeepFirstMarker(descriptor));
    TtlPolicy expiry =
        new TtlPolicy(
            ttl, clock, profile.map(it -> new ReadProfileRecorder(it, clock)).orElse(null));
    configureExpiry(state, layout, layout.hasTimestamps() ? expiry : TtlPolicy.NONE, declared);
    metrics.registerGauges(state, profile.orElse(null));
    Binding<K, N> binding =
        new Binding<>(
            keys,
            registered.namespaces(),
            layout,
            state.table,
            addsTimestamps ? expiry : TtlPolicy.NONE,
            applyTtl && declared.isEnabled());
    return switch (descriptor) {
      case ListStateDescriptor<?> _ -> new FlinkListState<>(binding);
      case MapStateDescriptor<?, ?> _ -> new FlinkMapState<>(binding);
      case ReducingStateDescriptor<?> reducing ->
          new FlinkAccumulatingState.Reducing<>(binding, reducing.getReduceFunction());
      case AggregatingStateDescriptor<?, ?, ?> aggregating ->
          new FlinkAccumulatingState.Aggregating<>(binding, aggregating.getAggregateFunction());
      default -> new FlinkValueState<>(binding, descriptor.getDefaultValue());
    };
  }

  private static boolean isKeepFirstMarker(StateDescriptor<?, ?> descriptor) {
    return KeepFirstStateNames.contains(descriptor.getName())
        && descriptor.getType() == StateDescriptor.Type.VALUE
        && descriptor.getSerializer() instanceof BooleanSerializer;
  }

  private void configureExpiry(
      RegisteredState state,
      StateSerializers<?> layout,
      TtlPolicy expiry,
      StateTtlConfig declared) {
    Supplier<Consumer<Bytes>> elements =
        () -> new SerializerCodec<>(layout.getStoredValueSerializer()).forAnotherThread()::read;
    Ttl ttl = expiry.getTtl();
    state.expiry = expiry;
    state.table.configureTtlCompaction(expiry, elements, resolvePeriodicCompactionTime(declared));
    state.ttlOptions = TtlConverter.toHeaderOptions(ttl);
    boolean filtered =
        ttl != null
            && (ttl.visibility() == Ttl.Visibility.NEVER_RETURN_EXPIRED
                || (declared.isEnabled() && declared.getCleanupStrategies().inFullSnapshot()));
    state.savepointFilter =
        () -> {
          long now = clock.millis();
          return filtered
              ? new TtlPolicy(ttl, () -> now).createReclaimer(layout.shape(), elements)
              : null;
        };
  }

  /// As in Flink, the state's own setting takes precedence over the configuration.
  private Duration resolvePeriodicCompactionTime(StateTtlConfig declared) {
    return FlinkAdapter.findPeriodicCompactionTime(declared)
        .orElse(options.periodicCompactionTime());
  }

  <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> createQueue(
          String name, TypeSerializer<T> elements, KeyGroupRange range, int keyGroups)
          throws StateMigrationException {
    RegisteredState state = registry.registerQueue(name, elements);
    metrics.registerGauges(state, null);
    @SuppressWarnings("unchecked") // It has just been registered with this type.
    var info = (RegisteredPriorityQueueStateBackendMetaInfo<T>) state.metaInfo;
    Codec<T> codec = new SerializerCodec<>(info.getElementSerializer());
    Bytes scratch = new Bytes();
    return new KeyGroupPartitionedPriorityQueue<T, TimerPartition<T>>(
        KeyExtractorFunction.forKeyedObjects(),
        PriorityComparator.forPriorityComparableObjects(),
        (keyGroup, _, _, _) ->
            new TimerPartition<>(
                state.table.asSortedTable(),
                CompositeKeyCodec.encodeKeyGroup(keyGroup, keyGroups),
                codec,
                scratch),
        range,
        keyGroups);
  }
}
