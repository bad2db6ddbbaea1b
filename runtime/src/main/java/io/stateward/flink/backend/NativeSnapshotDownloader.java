package io.stateward.flink.backend;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.state.rocksdb.RocksDBStateDataTransferHelper;
import org.apache.flink.state.rocksdb.RocksDBStateDownloader;
import org.apache.flink.state.rocksdb.StateHandleDownloadSpec;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Downloads the files of a native snapshot into a local directory that RocksDB may then modify.
final class NativeSnapshotDownloader {
  private static final Logger LOG = LoggerFactory.getLogger(NativeSnapshotDownloader.class);

  private NativeSnapshotDownloader() {}

  static void fetchFiles(
      IncrementalKeyedStateHandle handle,
      Path directory,
      RocksDBStateDataTransferHelper transfers,
      CloseableRegistry cancellation)
      throws Exception {
    Files.createDirectories(directory);
    switch (handle) {
      case IncrementalRemoteKeyedStateHandle remote ->
          downloadFiles(remote, directory, transfers, cancellation);
      case IncrementalLocalKeyedStateHandle local -> {
        for (Path file : FileUtils.listDirectory(local.getDirectoryStateHandle().getDirectory())) {
          linkOrCopy(file, directory.resolve(file.getFileName()));
        }
      }
      default ->
          throw new IOException("Cannot restore from a " + handle.getClass().getSimpleName());
    }
    // Without it, RocksDB would create a new, empty database in the directory.
    if (!Files.exists(directory.resolve("CURRENT"))) {
      throw new IOException("RocksDB's CURRENT file is missing from the snapshot");
    }
  }

  private static void downloadFiles(
      IncrementalRemoteKeyedStateHandle handle,
      Path directory,
      RocksDBStateDataTransferHelper transfers,
      CloseableRegistry cancellation)
      throws Exception {
    List<HandleAndLocalPath> remote = new ArrayList<>();
    List<Runnable> localCopies = new ArrayList<>();
    for (HandleAndLocalPath file :
        Stream.concat(handle.getSharedState().stream(), handle.getPrivateState().stream())
            .toList()) {
      Path target = directory.resolve(file.getLocalPath()).normalize();
      if (!directory.equals(target.getParent())) {
        throw new IOException(
            "The snapshot references a file outside its database directory: "
                + file.getLocalPath());
      }
      if (file.getHandle() instanceof FileStateHandle stored
          && Objects.equals(stored.getFilePath().toUri().getScheme(), "file")) {
        Path source = Path.of(stored.getFilePath().getPath());
        localCopies.add(
            ThrowingRunnable.unchecked(() -> copyInKernel(source, target, cancellation)));
      } else {
        remote.add(file);
      }
    }
    var remoteHandle =
        new IncrementalRemoteKeyedStateHandle(
            handle.getBackendIdentifier(),
            handle.getKeyGroupRange(),
            handle.getCheckpointId(),
            remote,
            List.of(),
            handle.getMetaDataStateHandle());
    new RocksDBStateDownloader(transfers)
        .transferAllStateDataToDirectory(
            List.of(new StateHandleDownloadSpec(remoteHandle, directory)), cancellation);
    // Waits for every copy even after a failure or an interrupt, since the directory is then
    // deleted.
    CompletableFuture.allOf(
            localCopies.stream()
                .map(copy -> CompletableFuture.runAsync(copy, transfers.getExecutorService()))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }

  /// Flink's downloader copies through an 8 KB heap buffer, which takes more than twice as long.
  private static void copyInKernel(Path from, Path to, CloseableRegistry cancellation)
      throws IOException {
    try (InputStream in = new FileInputStream(from.toFile());
        var _ = FlinkAdapter.registerTemporarily(cancellation, in);
        OutputStream out = new FileOutputStream(Files.createFile(to).toFile())) {
      in.transferTo(out);
    }
  }

  /// SST files are immutable, so they are hard-linked. A link can fail within one file system too,
  /// such as between two bind mounts.
  private static void linkOrCopy(Path from, Path to) throws IOException {
    if (from.toString().endsWith(".sst")) {
      try {
        Files.createLink(to, from);
        return;
      } catch (IOException | UnsupportedOperationException e) {
        LOG.debug("Copying {} to {} because a hard link failed", from, to, e);
      }
    }
    Files.copy(from, to);
  }
}
