package io.stateward.flink.backend;

import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.rocks.WriterThread;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.table.ExpiredPrefixFinder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.jspecify.annotations.Nullable;

/// A point-in-time view of all states, for Flink's writer of the canonical savepoint format.
final class CanonicalSnapshotResources<K> implements FullSnapshotResources<K> {
  private final AbstractKeyedStateBackend<K> backend;
  private final List<StateMetaInfoSnapshot> states;
  private final List<@Nullable ExpiredPrefixFinder> filters = new ArrayList<>();
  private final CompletableFuture<List<RocksRowIterator>> cursors;

  CanonicalSnapshotResources(
      AbstractKeyedStateBackend<K> backend, KeyedStore store, StateRegistry registry) {
    this.backend = backend;
    this.states = registry.snapshotMetadata();
    registry.getStates().forEach(state -> filters.add(state.savepointFilter.get()));
    this.cursors =
        store.openCursors(registry.getStates().stream().map(state -> state.table).toList());
  }

  @Override
  public KeyValueStateIterator createKVStateIterator() {
    return new KeyGroupMergeIterator(
        WriterThread.awaitResult(cursors),
        filters,
        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
            backend.getNumberOfKeyGroups()));
  }

  @Override
  public List<StateMetaInfoSnapshot> getMetaInfoSnapshots() {
    return states;
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return backend.getKeyGroupRange();
  }

  @Override
  public TypeSerializer<K> getKeySerializer() {
    return backend.getKeySerializer();
  }

  @Override
  public StreamCompressionDecorator getStreamCompressionDecorator() {
    return backend.getKeyGroupCompressionDecorator();
  }

  @Override
  public void release() {
    var _ = cursors.thenAccept(open -> open.forEach(RocksRowIterator::close));
  }
}
