package io.stateward.flink.backend;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.filesystem.FsCheckpointStreamFactory;
import org.apache.flink.runtime.state.restore.FullSnapshotRestoreOperation;
import org.apache.flink.runtime.state.restore.KeyGroupEntry;
import org.apache.flink.runtime.state.restore.SavepointRestoreResult;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;

/// The keyed backends of one operator, driven as Flink's tasks drive them, on a manual clock.
final class KeyedBackendHarness implements AutoCloseable {
  static final int KEY_GROUP_COUNT = 300;

  enum Format {
    CHECKPOINT,
    NATIVE,
    CANONICAL;

    static Format selectRoundRobin(int turn) {
      return List.of(values()).get(turn % values().length);
    }
  }

  final AtomicLong clock;
  final List<AbstractKeyedStateBackend<String>> backends = new ArrayList<>();

  boolean keepsExpiredRows = true;
  boolean notifiesCompletion = true;
  boolean cancelsRestores;
  String operator = "operator";
  MetricGroup metrics = new UnregisteredMetricsGroup();

  private final Path directory;
  private final MockEnvironment environment = MockEnvironment.builder().build();
  private SharedStateRegistry sharedFiles = new SharedStateRegistryImpl();
  private long checkpointId;

  KeyedBackendHarness(Path directory, AtomicLong clock) {
    this.directory = directory;
    this.clock = clock;
  }

  static StateBackend createRocksDbBackend() {
    return new EmbeddedRocksDBStateBackend(true)
        .configure(new Configuration(), KeyedBackendHarness.class.getClassLoader());
  }

  static StateBackend createStatewardBackend(String memory) {
    return createStatewardBackend("memory.fixed-per-slot", memory);
  }

  /// Creates Stateward's backend with one of the `state.backend.rocksdb` options.
  static StateBackend createStatewardBackend(String option, String value) {
    return new StatewardBackend(
        Configuration.fromMap(Map.of("state.backend.rocksdb." + option, value)));
  }

  long allocateCheckpointId() {
    return ++checkpointId;
  }

  MockEnvironment getEnvironment() {
    return environment;
  }

  /// Ends the subtasks, and starts new ones from `handles`.
  void start(StateBackend backend, int parallelism, List<KeyedStateHandle> handles)
      throws Exception {
    stop();
    // As the JobManager does when it claims a snapshot.
    sharedFiles = new SharedStateRegistryImpl();
    handles.forEach(handle -> handle.registerSharedStates(sharedFiles, checkpointId));
    CloseableRegistry cancellation = new CloseableRegistry();
    if (cancelsRestores) {
      cancellation.close();
    }
    for (int subtask = 0; subtask < parallelism; subtask++) {
      KeyGroupRange range =
          KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
              KEY_GROUP_COUNT, parallelism, subtask);
      backends.add(
          (AbstractKeyedStateBackend<String>)
              backend.createKeyedStateBackend(
                  new KeyedStateBackendParametersImpl<>(
                      environment,
                      environment.getJobID(),
                      operator,
                      StringSerializer.INSTANCE,
                      KEY_GROUP_COUNT,
                      range,
                      environment.getTaskKvStateRegistry(),
                      clock::get,
                      metrics,
                      handles.stream()
                          .map(handle -> handle.getIntersection(range))
                          .filter(Objects::nonNull)
                          .toList(),
                      cancellation)));
    }
  }

  /// The backend that owns `key`, with that key selected.
  AbstractKeyedStateBackend<String> selectKey(String key) {
    var backend =
        backends.get(
            KeyGroupRangeAssignment.assignKeyToParallelOperator(
                key, KEY_GROUP_COUNT, backends.size()));
    backend.setCurrentKey(key);
    return backend;
  }

  <S extends State> S getState(String key, String namespace, StateDescriptor<S, ?> descriptor)
      throws Exception {
    return selectKey(key).getPartitionedState(namespace, StringSerializer.INSTANCE, descriptor);
  }

  List<KeyedStateHandle> takeSnapshot(Format format) throws Exception {
    return startSnapshot(format).call();
  }

  /// Takes the synchronous part of a snapshot, and returns the rest.
  Callable<List<KeyedStateHandle>> startSnapshot(Format format) throws Exception {
    // Stateward's backend omits expired rows from a savepoint, and the reference backend does not.
    long now = clock.getAndSet(keepsExpiredRows ? Long.MIN_VALUE : clock.get());
    long id = allocateCheckpointId();
    var target = new org.apache.flink.core.fs.Path(directory.toUri());
    var streams = new FsCheckpointStreamFactory(target.getFileSystem(), target, target, 0, 4096);
    SnapshotType type =
        switch (format) {
          case CHECKPOINT -> CheckpointType.CHECKPOINT;
          case NATIVE -> SavepointType.savepoint(SavepointFormatType.NATIVE);
          case CANONICAL -> SavepointType.savepoint(SavepointFormatType.CANONICAL);
        };
    var options =
        CheckpointOptions.alignedNoTimeout(type, CheckpointStorageLocationReference.getDefault());
    List<RunnableFuture<SnapshotResult<KeyedStateHandle>>> parts = new ArrayList<>();
    for (var backend : backends) {
      parts.add(
          format == Format.CANONICAL
              ? StreamOperatorStateHandler.prepareCanonicalSavepoint(
                      backend, new CloseableRegistry())
                  .snapshot(id, 0, streams, options)
              : backend.snapshot(id, 0, streams, options));
    }
    clock.set(now);
    return () -> {
      List<KeyedStateHandle> handles = new ArrayList<>();
      for (int i = 0; i < parts.size(); i++) {
        parts.get(i).run();
        KeyedStateHandle handle = parts.get(i).get().getJobManagerOwnedSnapshot();
        if (handle != null && format == Format.CHECKPOINT) {
          handle.registerSharedStates(sharedFiles, id);
          if (notifiesCompletion) {
            backends.get(i).notifyCheckpointComplete(id);
          }
        }
        Optional.ofNullable(handle).ifPresent(handles::add);
      }
      return handles;
    };
  }

  /// Returns the sorted text of every row that Flink's reader finds in a canonical savepoint.
  List<String> readRows() throws Exception {
    List<String> rows = new ArrayList<>();
    var files =
        new FullSnapshotRestoreOperation<>(
                KeyGroupRange.of(0, KEY_GROUP_COUNT - 1),
                getClass().getClassLoader(),
                takeSnapshot(Format.CANONICAL),
                StateSerializerProvider.fromNewRegisteredSerializer(StringSerializer.INSTANCE))
            .restore();
    while (files.hasNext()) {
      SavepointRestoreResult file = files.next();
      try (var keyGroups = file.getRestoredKeyGroups()) {
        while (keyGroups.hasNext()) {
          for (var entries = keyGroups.next().getKeyGroupEntries(); entries.hasNext(); ) {
            KeyGroupEntry row = entries.next();
            rows.add(
                file.getStateMetaInfoSnapshots().get(row.getKvStateId()).getName()
                    + " "
                    + HexFormat.of().formatHex(row.getKey())
                    + " "
                    + HexFormat.of().formatHex(row.getValue()));
          }
        }
      }
    }
    return rows.stream().sorted().toList();
  }

  void stop() throws IOException {
    for (var backend : backends) {
      backend.close();
      backend.dispose();
    }
    backends.clear();
  }

  @Override
  public void close() throws Exception {
    stop();
    sharedFiles.close();
    environment.close();
  }
}
