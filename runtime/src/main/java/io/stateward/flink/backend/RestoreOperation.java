package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.Clock;
import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.StateTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;

/// Restores a subtask's store from state handles of this backend or Flink's RocksDB backend.
///
/// The files of a native snapshot are opened as the database. After a rescale, the handle with the
/// largest key-group overlap is opened and clipped to the subtask's range, and the rows of the
/// others are copied. Canonical savepoints are also copied. Copied rows are written through the
/// cache, so they are bulk-loaded as SST files and remain cached.
final class RestoreOperation<K> {
  /// @param base the checkpoint whose files the next one may share, if there is one
  record Result<K>(
      KeyedStore store,
      StateRegistry registry,
      TypeSerializer<K> keySerializer,
      @Nullable IncrementalKeyedStateHandle base) {}

  private final StateBackend.KeyedStateBackendParameters<K> parameters;
  private final BackendResources workspace;
  private final KeyGroupRange range;
  private final CloseableRegistry cancellation;
  private TypeSerializer<K> keySerializer;
  private @Nullable KeyedStore openedStore;

  RestoreOperation(
      StateBackend.KeyedStateBackendParameters<K> parameters, BackendResources workspace) {
    this.parameters = parameters;
    this.workspace = workspace;
    this.range = parameters.getKeyGroupRange();
    this.cancellation = parameters.getCancelStreamRegistry();
    this.keySerializer = parameters.getKeySerializer();
  }

  Result<K> run() throws Exception {
    List<KeyedStateHandle> handles =
        parameters.getStateHandles().stream()
            .filter(Objects::nonNull)
            .sorted(
                Comparator.comparingInt(handle ->
                    -range.getIntersection(handle.getKeyGroupRange()).getNumberOfKeyGroups()))
            .collect(Collectors.toCollection(ArrayList::new));
    IncrementalKeyedStateHandle base =
        !handles.isEmpty() && handles.getFirst() instanceof IncrementalKeyedStateHandle first
            ? first
            : null;
    Path directory = workspace.directory.resolve("db");
    List<StateMetaInfoSnapshot> states = List.of();
    if (base != null) {
      handles.removeFirst();
      states = fetchSnapshot(base, directory);
    }
    KeyedStore store = openStore(directory, states);
    openedStore = store;
    if (base != null && !base.getKeyGroupRange().equals(range)) {
      store.retainRange(
          getKeyGroupPrefix(range.getStartKeyGroup()),
          getKeyGroupPrefix(range.getEndKeyGroup() + 1));
    }
    Clock clock = parameters.getTtlTimeProvider()::currentTimestamp;
    ReadProfiles profiles =
        new ReadProfiles(workspace.settings, range, parameters.getNumberOfKeyGroups(), clock);
    StateRegistry registry = new StateRegistry(store, clock, profiles);
    restoreTables(registry, states);
    for (KeyedStateHandle handle : handles) {
      switch (handle) {
        case IncrementalKeyedStateHandle files -> copyRows(files, registry);
        case KeyGroupsStateHandle stream -> copyRows(stream, registry);
        default ->
            throw new IOException(
                "Cannot restore from a "
                    + handle.getClass().getSimpleName()
                    + ". Take a canonical savepoint and restore that");
      }
    }
    store.finishLoading();
    boolean unchanged = base != null && handles.isEmpty() && base.getKeyGroupRange().equals(range);
    return new Result<>(store, registry, keySerializer, unchanged ? base : null);
  }

  /// Closes the store of a restore that failed.
  void closeStore() {
    if (openedStore != null) {
      openedStore.close();
    }
  }

  private void copyRows(IncrementalKeyedStateHandle handle, StateRegistry registry)
      throws Exception {
    Path directory = workspace.directory.resolve("rescaling");
    List<StateMetaInfoSnapshot> states = fetchSnapshot(handle, directory);
    List<StateTable> tables = restoreTables(registry, states);
    Bytes end = Bytes.of(getKeyGroupPrefix(range.getEndKeyGroup() + 1));
    try (KeyedStore source = openStore(directory, states)) {
      for (int i = 0; i < states.size(); i++) {
        StateTable target = tables.get(i);
        try (RocksRowIterator rows =
            source.openCursor(
                source.getOrCreateTable(states.get(i).getName(), target.getShape(), false))) {
          rows.seek(getKeyGroupPrefix(range.getStartKeyGroup()));
          for (RocksRowIterator.Row row;
              (row = rows.next()) != null && Bytes.of(row.key()).compareUnsigned(end) < 0; ) {
            checkNotCancelled();
            target.load(Bytes.of(row.key()), Bytes.of(row.value()));
          }
        }
      }
    }
    FileUtils.deleteDirectory(directory.toFile());
  }

  private void copyRows(KeyGroupsStateHandle handle, StateRegistry registry) throws Exception {
    try (FSDataInputStream in = handle.openInputStream();
        var _ = FlinkAdapter.registerTemporarily(cancellation, in)) {
      KeyedBackendSerializationProxy<K> header = readHeader(in);
      CanonicalSavepointLoader rows =
          new CanonicalSavepointLoader(
              in,
              header.isUsingKeyGroupCompression(),
              restoreTables(registry, header.getStateMetaInfoSnapshots()));
      for (Tuple2<Integer, Long> keyGroup : handle.getGroupRangeOffsets()) {
        if (range.contains(keyGroup.f0) && keyGroup.f1 != 0) {
          checkNotCancelled();
          rows.loadKeyGroup(getKeyGroupPrefix(keyGroup.f0), keyGroup.f1);
        }
      }
    }
  }

  /// Downloads a native snapshot's files into `directory`, and returns the metadata of its states.
  private List<StateMetaInfoSnapshot> fetchSnapshot(
      IncrementalKeyedStateHandle handle, Path directory) throws Exception {
    List<StateMetaInfoSnapshot> states;
    try (FSDataInputStream in = handle.getMetaDataStateHandle().openInputStream();
        var _ = FlinkAdapter.registerTemporarily(cancellation, in)) {
      states = readHeader(in).getStateMetaInfoSnapshots();
    }
    NativeSnapshotDownloader.fetchFiles(handle, directory, workspace.transfers, cancellation);
    return states;
  }

  private KeyedStore openStore(Path directory, List<StateMetaInfoSnapshot> states)
      throws IOException {
    Set<String> expiring =
        states.stream()
            .filter(state -> StateSerializerSnapshots.of(state).hasTimestamps())
            .map(StateMetaInfoSnapshot::getName)
            .collect(Collectors.toSet());
    KeyedStore store = workspace.openStore(directory, expiring::contains);
    for (StateMetaInfoSnapshot state : states) {
      if (!store.hasTable(state.getName())) {
        store.close();
        throw new IOException(
            "The snapshot lists state '"
                + state.getName()
                + "', but its database has no such column family");
      }
    }
    return store;
  }

  private KeyedBackendSerializationProxy<K> readHeader(InputStream in)
      throws IOException, StateMigrationException {
    KeyedBackendSerializationProxy<K> header =
        new KeyedBackendSerializationProxy<>(
            parameters.getEnv().getUserCodeClassLoader().asClassLoader());
    header.read(new DataInputViewStreamWrapper(in));
    keySerializer =
        StateSerializerSnapshots.resolveKeySerializer(
            "key serializer", keySerializer, header.getKeySerializerSnapshot());
    return header;
  }

  private static List<StateTable> restoreTables(
      StateRegistry registry, List<StateMetaInfoSnapshot> states) throws StateMigrationException {
    List<StateTable> tables = new ArrayList<>();
    for (StateMetaInfoSnapshot state : states) {
      tables.add(registry.restoreTable(state));
    }
    return tables;
  }

  private byte[] getKeyGroupPrefix(int keyGroup) {
    return CompositeKeyCodec.encodeKeyGroup(keyGroup, parameters.getNumberOfKeyGroups());
  }

  private void checkNotCancelled() throws IOException {
    if (cancellation.isClosed()) {
      throw new IOException("The restore was cancelled");
    }
  }
}
