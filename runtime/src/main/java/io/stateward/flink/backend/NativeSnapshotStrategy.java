package io.stateward.flink.backend;

import io.stateward.state.rocks.WriterThread;
import io.stateward.state.store.KeyedStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType.SharingFilesStrategy;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotDirectory;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.state.rocksdb.RocksDBStateUploader;
import org.apache.flink.state.rocksdb.snapshot.RocksIncrementalSnapshotStrategy;
import org.apache.flink.state.rocksdb.snapshot.RocksNativeFullSnapshotStrategy;
import org.apache.flink.util.ResourceGuard;
import org.jspecify.annotations.Nullable;

/// Checkpoints and native savepoints.
///
/// Flink's strategies upload the files and track which ones earlier checkpoints share. This class
/// changes when the files are created: Flink flushes RocksDB in the synchronous phase, whereas here
/// that phase only queues a checkpoint, and the asynchronous phase waits for it.
final class NativeSnapshotStrategy<K> extends RocksIncrementalSnapshotStrategy<K> {
  private final KeyedStore store;
  private final StateRegistry registry;
  private final boolean incremental;

  /// Uploads the snapshots that share no files, and lists all their files as private. The
  /// incremental strategy would list the SST files as shared. Flink's RocksDB backend reuses the
  /// shared files of a claimed snapshot by their relative paths, and its checkpoints then cannot be
  /// restored.
  private final RocksNativeFullSnapshotStrategy<K> fullStrategy;

  @SuppressWarnings("NullAway")
  NativeSnapshotStrategy(
      StateBackend.KeyedStateBackendParameters<K> parameters,
      BackendOptions settings,
      BackendResources workspace,
      RestoreOperation.Result<K> restored) {
    // The database and its states are used only by the method that this class replaces.
    super(
        null,
        new ResourceGuard(),
        restored.keySerializer(),
        new LinkedHashMap<>(),
        parameters.getKeyGroupRange(),
        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
            parameters.getNumberOfKeyGroups()),
        parameters.getEnv().getTaskStateManager().createLocalRecoveryConfig(),
        workspace.directory.toFile(),
        restored.base() == null ? UUID.randomUUID() : restored.base().getBackendIdentifier(),
        getReusableFiles(restored.base()),
        new RocksDBStateUploader(workspace.transfers),
        restored.base() == null ? -1 : restored.base().getCheckpointId());
    this.store = restored.store();
    this.registry = restored.registry();
    this.incremental = settings.incremental();
    this.fullStrategy =
        new RocksNativeFullSnapshotStrategy<>(
            null,
            rocksDBResourceGuard,
            keySerializer,
            kvStateInformation,
            keyGroupRange,
            keyGroupPrefixBytes,
            localRecoveryConfig,
            instanceBasePath,
            backendUID,
            new RocksDBStateUploader(workspace.transfers));
  }

  /// The restored files that later checkpoints may refer to. Those of a savepoint are uploaded
  /// again: their paths are relative, and in a checkpoint's `_metadata` would point into its own
  /// directory.
  private static SortedMap<Long, Collection<HandleAndLocalPath>> getReusableFiles(
      @Nullable IncrementalKeyedStateHandle base) {
    SortedMap<Long, Collection<HandleAndLocalPath>> files = new TreeMap<>();
    if (base != null) {
      files.put(
          base.getCheckpointId(),
          base.getSharedStateHandles().stream()
              .filter(file -> !(file.getHandle() instanceof RelativeFileStateHandle))
              .toList());
    }
    return files;
  }

  @Override
  public NativeRocksDBSnapshotResources syncPrepareResources(long checkpointId) throws IOException {
    SnapshotDirectory directory = prepareLocalSnapshotDirectory(checkpointId);
    PreviousSnapshot previous = snapshotMetaData(checkpointId, new ArrayList<>());
    List<StateMetaInfoSnapshot> states = registry.snapshotMetadata();
    return new PendingSnapshotResources(
        directory, previous, states, store.startCheckpoint(directory.getDirectory()));
  }

  @Override
  public SnapshotResultSupplier<KeyedStateHandle> asyncSnapshot(
      NativeRocksDBSnapshotResources resources,
      long checkpointId,
      long timestamp,
      CheckpointStreamFactory streams,
      CheckpointOptions options) {
    boolean sharesFiles =
        incremental
            && options.getCheckpointType().getSharingFilesStrategy()
                != SharingFilesStrategy.NO_SHARING;
    SnapshotResultSupplier<KeyedStateHandle> upload =
        sharesFiles
            ? super.asyncSnapshot(resources, checkpointId, timestamp, streams, options)
            : fullStrategy.asyncSnapshot(resources, checkpointId, timestamp, streams, options);
    return closeables -> {
      WriterThread.awaitResult(((PendingSnapshotResources) resources).written);
      return upload.get(closeables);
    };
  }

  private static final class PendingSnapshotResources extends NativeRocksDBSnapshotResources {
    private final CompletableFuture<Path> written;

    PendingSnapshotResources(
        SnapshotDirectory directory,
        PreviousSnapshot previous,
        List<StateMetaInfoSnapshot> states,
        CompletableFuture<Path> written) {
      super(directory, previous, states);
      this.written = written;
    }

    /// An aborted checkpoint may be released before its directory exists.
    @Override
    public void release() {
      var _ = written.whenComplete((_, _) -> super.release());
    }
  }
}
