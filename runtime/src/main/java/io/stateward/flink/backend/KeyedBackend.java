package io.stateward.flink.backend;

import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.store.KeyedStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotExecutionType;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.SnapshotStrategyRunner;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.StateMigrationException;

/// The keyed state of one subtask of one operator.
final class KeyedBackend<K> extends AbstractKeyedStateBackend<K> {
  private final ExecutionConfig executionConfig;
  private final BackendResources workspace;
  private final KeyedStore store;
  private final StateRegistry registry;
  private final CompositeKeyCodec<K> keys;
  private final OperatorTtlResolver ttlResolver;
  private final StateFactory<K> factory;
  private final NativeSnapshotStrategy<K> snapshots;
  private final Map<String, InternalKvState<K, ?, ?>> statesByName = new HashMap<>();
  private final boolean timersOnHeap;
  private final Map<String, HeapTimerQueue<?>> heapTimers = new HashMap<>();
  private boolean disposed;

  /// @param prototype see [FlinkAdapter#createPrototype]
  KeyedBackend(
      StateBackend.KeyedStateBackendParameters<K> parameters,
      AbstractKeyedStateBackend<K> prototype,
      BackendOptions settings,
      BackendResources workspace,
      RestoreOperation.Result<K> restored) {
    super(prototype);
    this.executionConfig = parameters.getEnv().getExecutionConfig();
    this.workspace = workspace;
    this.timersOnHeap = settings.heapTimers();
    this.store = restored.store();
    this.registry = restored.registry();
    this.keys = new CompositeKeyCodec<>(keySerializer, numberOfKeyGroups);
    this.ttlResolver = new OperatorTtlResolver(settings.ttls(), parameters);
    StateMetrics metrics = new StateMetrics(parameters.getMetricGroup(), workspace.nativeMetrics);
    metrics.registerStore(restored);
    this.factory =
        new StateFactory<>(
            registry, keys, ttlTimeProvider::currentTimestamp, ttlResolver, settings, metrics);
    this.snapshots = new NativeSnapshotStrategy<>(parameters, settings, workspace, restored);
  }

  KeyedStore getStore() {
    return store;
  }

  @Override
  public void setCurrentKey(K key) {
    super.setCurrentKey(key);
    keys.setKey(key, getCurrentKeyGroupIndex());
  }

  @Override
  public void setCurrentKeyAndKeyGroup(K key, int keyGroup) {
    super.setCurrentKeyAndKeyGroup(key, keyGroup);
    keys.setKey(key, keyGroup);
  }

  /// Like the base class, except that the store applies the TTL to the serialized bytes, instead of
  /// Flink's wrappers.
  @Override
  @SuppressWarnings("unchecked") // The descriptor's type determines the state's type.
  public <N, S extends State, V> S getOrCreateKeyedState(
      TypeSerializer<N> namespaces, StateDescriptor<S, V> descriptor) throws Exception {
    Objects.requireNonNull(namespaces, "Namespace serializer");
    InternalKvState<K, ?, ?> state = statesByName.get(descriptor.getName());
    if (state == null) {
      descriptor.initializeSerializerUnlessSet(executionConfig);
      state =
          StateFactory.isForFlinkTtlWrappers(descriptor)
              ? (InternalKvState<K, ?, ?>)
                  TtlStateFactory.<K, N, V, Object, S, S>createStateAndWrapWithTtlIfEnabled(
                      namespaces, descriptor, this, ttlTimeProvider)
              : factory.createState(namespaces, descriptor, true);
      state = FlinkAdapter.wrapWithTracking(state, descriptor, this);
      statesByName.put(descriptor.getName(), state);
      publishQueryableStateIfEnabled(descriptor, state);
    }
    return (S) state;
  }

  /// Flink passes a transformer only to omit expired rows from savepoints, which is derived from
  /// the descriptor's TTL instead.
  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaces,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformer.StateSnapshotTransformFactory<E> transformer)
      throws Exception {
    return (I) factory.createState(namespaces, descriptor, false);
  }

  /// Any state may be registered again, so `allowFutureMetadataUpdates` is ignored.
  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals") // Flink's signature.
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaces,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformer.StateSnapshotTransformFactory<E> transformer,
      boolean allowFutureMetadataUpdates)
      throws Exception {
    return createOrUpdateInternalState(namespaces, descriptor, transformer);
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> elements) {
    try {
      flushHeapTimers();
      var stored = factory.createQueue(name, elements, keyGroupRange, numberOfKeyGroups);
      if (!timersOnHeap) {
        return stored;
      }
      var timers = new HeapTimerQueue<>(stored, elements, keyGroupRange, numberOfKeyGroups);
      heapTimers.put(name, timers);
      return timers;
    } catch (StateMigrationException e) {
      throw new FlinkRuntimeException(e);
    }
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(
          String name, TypeSerializer<T> elements, boolean allowFutureMetadataUpdates) {
    return create(name, elements);
  }

  @Override
  public <N> Stream<K> getKeys(String state, N namespace) {
    return getKeys(List.of(state), namespace);
  }

  @Override
  public <N> Stream<K> getKeys(List<String> states, N namespace) {
    return KeyIterator.mergeKeysInNamespace(
        namespace, states.stream().flatMap(name -> this.<N>openKeyScan(name).stream()).toList());
  }

  @Override
  public <N> Stream<Tuple2<K, N>> getKeysAndNamespaces(String state) {
    return this.<N>openKeyScan(state)
        .map(KeyIterator::stream)
        .orElseGet(Stream::empty)
        .map(row -> Tuple2.of(row.key(), row.namespace()));
  }

  @SuppressWarnings("unchecked") // The caller specifies the namespace type.
  private <N> Optional<KeyIterator<K, N>> openKeyScan(String name) {
    RegisteredState state = registry.findState(name);
    return state != null
            && state.metaInfo instanceof RegisteredKeyValueStateBackendMetaInfo<?, ?> info
        ? Optional.of(
            new KeyIterator<>(
                keys,
                (TypeSerializer<N>) info.getNamespaceSerializer(),
                store.openCursor(state.table)))
        : Optional.empty();
  }

  @Override
  public int numKeyValueStateEntries() {
    int count = 0;
    for (RegisteredState state : registry.getStates()) {
      try (RocksRowIterator rows = store.openCursor(state.table)) {
        while (rows.next() != null) {
          count++;
        }
      }
    }
    return count;
  }

  @Override
  public int numKeyValueStatesByName() {
    return statesByName.size();
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
      long checkpointId, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options)
      throws Exception {
    flushHeapTimers();
    return new SnapshotStrategyRunner<>(
            "Stateward snapshot",
            snapshots,
            cancelStreamRegistry,
            SnapshotExecutionType.ASYNCHRONOUS)
        .snapshot(checkpointId, timestamp, streams, options);
  }

  @Override
  public SavepointResources<K> savepoint() {
    flushHeapTimers();
    return new SavepointResources<>(
        new CanonicalSnapshotResources<>(this, store, registry),
        SnapshotExecutionType.ASYNCHRONOUS);
  }

  private void flushHeapTimers() {
    heapTimers.values().forEach(HeapTimerQueue::flushChanges);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    snapshots.notifyCheckpointComplete(checkpointId);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    snapshots.notifyCheckpointAborted(checkpointId);
  }

  /// State holds bytes, but heap timers keep references to the job's keys and namespaces.
  @Override
  public boolean isSafeToReuseKVState() {
    return !timersOnHeap;
  }

  /// Operators infer from this identifier that maps iterate in the order of their serialized keys.
  @Override
  public String getBackendTypeIdentifier() {
    return StateBackendLoader.ROCKSDB_STATE_BACKEND_NAME;
  }

  @Override
  public void dispose() {
    if (!disposed) {
      disposed = true;
      super.dispose();
      statesByName.clear();
      try (workspace;
          ttlResolver) {
        store.close();
      }
    }
  }
}
