package io.stateward.flink.backend;

import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.SharedMemory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.memory.OpaqueMemoryResource;
import org.apache.flink.runtime.memory.SharedResources;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.state.rocksdb.RocksDBOptions;
import org.apache.flink.state.rocksdb.RocksDBStateDataTransferHelper;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.LongFunctionWithException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The TaskManager resources of a keyed backend: a local directory, a lease on the slot's memory,
/// the file transfer threads and RocksDB's statistics.
final class BackendResources implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackendResources.class);

  /// The default for a slot whose configuration disables managed memory and sets no fixed size.
  private static final long UNMANAGED_BYTES = 256 << 20;

  final Path directory;
  final RocksDBStateDataTransferHelper transfers;

  final BackendOptions settings;
  final NativeMetrics nativeMetrics;
  private final OpaqueMemoryResource<SharedMemory> memory;

  BackendResources(BackendOptions settings, StateBackend.KeyedStateBackendParameters<?> parameters)
      throws Exception {
    Environment env = parameters.getEnv();
    this.settings = settings;
    this.directory = createDirectory(settings, parameters);
    try {
      this.memory = leaseMemory(settings, env, parameters.getManagedMemoryFraction());
    } catch (Exception e) {
      FileUtils.deleteDirectoryQuietly(directory.toFile());
      throw e;
    }
    this.transfers =
        RocksDBStateDataTransferHelper.forThreadNumIfSpecified(
            settings.transferThreads(), env.getIOManager().getExecutorService());
    this.nativeMetrics = new NativeMetrics(settings.nativeMetrics());
  }

  /// Opens the database in a directory of this workspace, or creates it.
  KeyedStore openStore(Path database, Predicate<String> expiring) {
    return new KeyedStore(
        database,
        memory.getResourceHandle(),
        settings.compression(),
        expiring,
        options -> {
          settings.log().configureDatabase(options, database);
          nativeMetrics.configureDatabase(options);
        });
  }

  /// Tries the configured directories in random order, since a disk may be missing or faulty.
  private static Path createDirectory(
      BackendOptions settings, StateBackend.KeyedStateBackendParameters<?> parameters)
      throws IOException {
    List<File> roots = new ArrayList<>(settings.localDirectories());
    if (roots.isEmpty()) {
      roots.add(parameters.getEnv().getTaskManagerInfo().getTmpWorkingDirectory());
    }
    Collections.shuffle(roots);
    String operator = parameters.getOperatorIdentifier().replaceAll("[^a-zA-Z0-9-]", "_");
    String name =
        "job_%s_op_%.120s_uuid_%s".formatted(parameters.getJobID(), operator, UUID.randomUUID());
    IOException failure = new IOException("Cannot create a directory for state in any of " + roots);
    for (File root : roots) {
      try {
        return Files.createDirectories(root.toPath().toAbsolutePath().resolve(name));
      } catch (IOException e) {
        failure.addSuppressed(e);
      }
    }
    throw failure;
  }

  /// The options have the same precedence as in Flink's RocksDB backend.
  private static OpaqueMemoryResource<SharedMemory> leaseMemory(
      BackendOptions settings, Environment env, double fraction) throws Exception {
    String id = settings.cached() ? "stateward-memory" : "stateward-uncached-memory";
    LongFunctionWithException<SharedMemory, Exception> allocate =
        bytes -> new SharedMemory(bytes, settings.cached());
    MemoryManager slot = env.getMemoryManager();
    if (settings.bytesPerSlot() > 0) {
      return slot.getExternalSharedMemoryResource(id, allocate, settings.bytesPerSlot());
    }
    if (settings.managedMemory()) {
      return slot.getSharedMemoryResourceForManagedMemory(id, allocate, fraction);
    }
    Optional<MemorySize> perProcess =
        env.getTaskManagerInfo()
            .getConfiguration()
            .getOptional(RocksDBOptions.FIX_PER_TM_MEMORY_SIZE);
    if (perProcess.isEmpty()) {
      return slot.getExternalSharedMemoryResource(id, allocate, UNMANAGED_BYTES);
    }
    SharedResources process = env.getSharedResources();
    Object holder = new Object();
    var shared =
        process.getOrAllocateSharedResource(id, holder, allocate, perProcess.get().getBytes());
    return new OpaqueMemoryResource<>(
        shared.resourceHandle(), shared.size(), () -> process.release(id, holder, _ -> {}));
  }

  /// Call this after closing the stores.
  @Override
  public void close() {
    IOUtils.closeAllQuietly(nativeMetrics, transfers, memory);
    try {
      FileUtils.deleteDirectory(directory.toFile());
      settings.log().deleteLogs(directory);
    } catch (IOException e) {
      LOG.warn("Could not delete {} or its logs", directory, e);
    }
  }
}
