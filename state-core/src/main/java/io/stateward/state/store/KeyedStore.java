package io.stateward.state.store;

import io.stateward.state.Bytes;
import io.stateward.state.cache.CacheStatistics;
import io.stateward.state.cache.WriteBackCache;
import io.stateward.state.compaction.CompactionThread;
import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.rocks.RocksStore;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.WriterThread;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;

/// The tables of one database, with the write-back cache in front if [SharedMemory] has one.
///
/// A store is not thread-safe. Cursors and checkpoint results may be passed to other threads.
public final class KeyedStore implements AutoCloseable {
  private final RocksStore rocks;
  private final WriterThread writer = new WriterThread();
  private final CompactionThread compactionThread;
  private final @Nullable WriteBackCache cache;
  private final Map<String, StateTable> tables = new HashMap<>();
  private boolean closed;

  /// Accessed only by the writer thread.
  private long checkpointedWriteCount;

  /// Opens the database in `directory`, which may be a checkpoint, or creates one.
  ///
  /// @param compression for each level of RocksDB, or empty for LZ4
  /// @param expiring which of the stored tables have timestamps
  public KeyedStore(
      Path directory,
      SharedMemory memory,
      List<CompressionType> compression,
      Predicate<String> expiring) {
    this(directory, memory, compression, expiring, _ -> {});
  }

  /// As the other constructor, with a `customizer` that changes the database's options, such as
  /// those of its log and statistics.
  public KeyedStore(
      Path directory,
      SharedMemory memory,
      List<CompressionType> compression,
      Predicate<String> expiring,
      Consumer<DBOptions> customizer) {
    rocks = RocksStore.open(directory, memory.rocks, compression, expiring, customizer);
    cache = memory.cache == null ? null : new WriteBackCache(memory.cache, memory.lookups, writer);
    compactionThread = new CompactionThread(Duration.ofSeconds(1));
  }

  public boolean hasTable(String name) {
    return rocks.findTable(name) != null;
  }

  /// The table with this name, which is created if there is none.
  public StateTable getOrCreateTable(String name, TableKind shape, boolean expiring) {
    StateTable table = tables.get(name);
    if (table != null) {
      return table;
    }
    RocksTable stored = rocks.findTable(name);
    return stored == null
        ? createTable(name, shape, expiring)
        : registerTable(name, shape, stored, expiring, true);
  }

  /// Replaces every value of a table with the result of `transform`, or drops the row if that is
  /// null, and returns the new table. If `transform` throws, the store fails and rejects later
  /// checkpoints.
  public StateTable rewriteTable(
      String name, boolean expiring, Function<Bytes, @Nullable Bytes> transform) {
    StateTable old = Objects.requireNonNull(tables.get(name), name);
    old.stopUsingFiles();
    try (RocksRowIterator rows = openCursor(old)) {
      StateTable table = createTable(name, old.getShape(), expiring);
      for (RocksRowIterator.Row row; (row = rows.next()) != null; ) {
        Bytes value = transform.apply(Bytes.of(row.value()));
        if (value != null) {
          table.load(Bytes.of(row.key()), value);
        }
      }
      finishLoading();
      return table;
    } catch (RuntimeException | Error e) {
      writer.markFailed(e);
      throw e;
    }
  }

  private StateTable createTable(String name, TableKind shape, boolean expiring) {
    // Queued, so that a pending checkpoint does not include a table that is missing from its
    // metadata.
    return registerTable(
        name,
        shape,
        WriterThread.awaitResult(writer.submit(() -> rocks.createTable(name, expiring))),
        expiring,
        false);
  }

  private StateTable registerTable(
      String name, TableKind shape, RocksTable stored, boolean expiring, boolean restored) {
    StateTable table = new StateTable(shape, stored, cache, restored);
    // A table with timestamps starts once its TTL is known, so that its time windows are preserved.
    if (!expiring) {
      table.compactor.start();
    }
    compactionThread.addTask(() -> table.runDueCompactions(isBusy()));
    tables.put(name, table);
    return table;
  }

  /// Deletes every row outside `[from, to)`. Must be called before [#getOrCreateTable].
  public void retainRange(byte[] from, byte[] to) {
    rocks.getTables().forEach(table -> table.retainRange(from, to));
    var _ = writer.submitOrFailStore(() -> rocks.getTables().forEach(RocksTable::flush));
  }

  /// Asynchronously writes the current rows to `target`, a new directory that can be opened as a
  /// store. Later writes are not blocked, and are not included.
  public CompletableFuture<Path> startCheckpoint(Path target) {
    return runAfterPendingWrites(() -> {
      rocks.createCheckpoint(target);
      long writeCount = rocks.getTables().stream().mapToLong(RocksTable::getWriteCount).sum();
      if (writeCount != checkpointedWriteCount) {
        checkpointedWriteCount = writeCount;
        // Limits the file count, however frequent checkpoints are.
        compactionThread.runTasksSoon();
      }
      return target;
    });
  }

  /// Asynchronously opens cursors over the current rows of `selectedTables`. Later writes are not
  /// blocked.
  public CompletableFuture<List<RocksRowIterator>> openCursors(List<StateTable> selectedTables) {
    return runAfterPendingWrites(
        () -> selectedTables.stream().map(table -> table.rocks.openCursor()).toList());
  }

  public RocksRowIterator openCursor(StateTable table) {
    return WriterThread.awaitResult(openCursors(List.of(table))).getFirst();
  }

  /// Blocks until the rows given to [StateTable#load] can be read.
  public void finishLoading() {
    if (cache != null) {
      cache.finishLoading();
    }
  }

  /// Blocks until all previous writes are on disk.
  public void flush() {
    runForEachTable(RocksTable::flush);
  }

  /// Compacts every table, which removes expired data, and blocks until that is complete.
  public void compact() {
    if (cache != null) {
      cache.invalidate();
    }
    // The first pass merges the parts of lists, which only then can be filtered.
    runForEachTable(RocksTable::compact);
    runForEachTable(RocksTable::compact);
  }

  /// Runs the compactions that are due now, instead of within a second, and blocks until they are
  /// complete.
  public void runDueCompactions() {
    writer.checkHealthy();
    tables.values().forEach(table -> table.runDueCompactions(isBusy()));
  }

  /// Returns the size of the SST files, which excludes unflushed rows.
  public long getBytesOnDisk() {
    writer.checkHealthy();
    return rocks.getTables().stream().mapToLong(RocksTable::getBytesOnDisk).sum();
  }

  /// Does not block, and may be called from any thread, also after [#close].
  public CacheStatistics getCacheStatistics() {
    return cache == null ? CacheStatistics.NONE : cache.getStatistics();
  }

  private boolean isBusy() {
    return cache != null && cache.isBusy();
  }

  private void runForEachTable(Consumer<RocksTable> action) {
    WriterThread.awaitResult(
        runAfterPendingWrites(() -> {
          rocks.getTables().forEach(action);
          return true;
        }));
  }

  /// Runs `work` when RocksDB has all previous writes and no later one.
  private <T> CompletableFuture<T> runAfterPendingWrites(Supplier<T> task) {
    if (cache == null) {
      return CompletableFuture.completedFuture(WriterThread.awaitResult(writer.submit(task)));
    }
    cache.startFlush();
    return writer.submit(task);
  }

  /// Closes the store without flushing it.
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      writer.close();
      rocks.cancelBackgroundWork();
      compactionThread.close();
      if (cache != null) {
        cache.close();
      }
      rocks.close();
    }
  }
}
