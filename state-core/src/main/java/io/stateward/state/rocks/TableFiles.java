package io.stateward.state.rocks;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.LevelMetaData;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileMetaData;
import org.rocksdb.SstFileReader;
import org.rocksdb.Status;

/// Lists, reads and compacts the SST files of one [RocksTable]. None of this changes the table's
/// live rows, so it may run beside the writer thread. The table must stay open meanwhile.
public final class TableFiles {
  private final RocksTable table;
  private final RocksStore store;
  private final RocksDB db;
  private final ColumnFamilyHandle handle;
  private final ColumnFamilyOptions familyOptions;

  TableFiles(
      RocksTable table,
      RocksStore store,
      ColumnFamilyHandle handle,
      ColumnFamilyOptions familyOptions) {
    this.table = table;
    this.store = store;
    this.db = store.db;
    this.handle = handle;
    this.familyOptions = familyOptions;
  }

  /// Returns the files from the newest to the oldest: those of level 0 by age, then each level in
  /// key order.
  public List<SstFile> listFiles() {
    List<SstFile> files = new ArrayList<>();
    for (LevelMetaData level : db.getColumnFamilyMetaData(handle).levels()) {
      for (SstFileMetaData file : level.files()) {
        files.add(
            new SstFile(
                Path.of(file.path(), file.fileName()),
                level.level(),
                file.size(),
                Bytes.of(file.smallestKey()),
                Bytes.of(file.largestKey()),
                file.numDeletions()));
      }
    }
    return files;
  }

  /// Returns a number that changes whenever the files do.
  public long getVersion() {
    return table.getLongProperty("rocksdb.current-super-version-number");
  }

  /// Returns whether the files have every row. Ingestion does not use the memtable.
  public boolean isMemtableEmpty() {
    return table.getLongProperty("rocksdb.num-entries-active-mem-table") == 0
        && table.getLongProperty("rocksdb.num-immutable-mem-table") == 0;
  }

  /// Returns the level into which RocksDB would compact level 0.
  public int getBaseLevel() {
    return (int) table.getLongProperty("rocksdb.base-level");
  }

  public int getLastLevel() {
    return familyOptions.numLevels() - 1;
  }

  /// Visits the rows of `file` in key order, as if no other file existed.
  ///
  /// @return false if a compaction has deleted the file, or the store is closing
  public boolean scanFile(SstFile file, RocksRowIterator.RowVisitor visitor) {
    try (Options options = new Options(store.rocksOptions.databaseOptions, familyOptions);
        SstFileReader reader = new SstFileReader(options)) {
      reader.open(file.path().toString());
      Set<RocksRowIterator> owner = ConcurrentHashMap.newKeySet();
      try (var rows =
          new RocksRowIterator(reader.newIterator(store.rocksOptions.scanReadOptions), owner)) {
        rows.seek(new byte[0]);
        while (!store.isClosing()) {
          if (!rows.visitNext(visitor)) {
            return true;
          }
        }
        return false;
      }
    } catch (RocksDBException e) {
      if (Files.notExists(file.path())) {
        return false;
      }
      throw new StateException("Could not read " + file.path(), e);
    }
  }

  /// Copies the first bytes of the current value of `key` into `prefix`, and returns whether the
  /// table has that row. This does not count as a read of the table.
  public boolean readValuePrefix(byte[] key, byte[] prefix) {
    try {
      return db.get(handle, store.rocksOptions.nonCachingReadOptions, key, prefix)
          != RocksDB.NOT_FOUND;
    } catch (RocksDBException e) {
      throw table.newStateException("read", e);
    }
  }

  /// Compacts `inputs`, and the older files down to `outputLevel` that overlap them, on the calling
  /// thread.
  ///
  /// @return false if another compaction has taken one of the files, or the store is closing
  public boolean compactFiles(List<SstFile> inputs, int outputLevel) {
    try (CompactionOptions options = new CompactionOptions()) {
      // This value selects the compression that the column family has for `outputLevel`.
      options.setCompression(CompressionType.DISABLE_COMPRESSION_OPTION);
      if (outputLevel > 0) {
        options.setOutputFileSizeLimit(familyOptions.targetFileSizeBase());
      }
      List<String> paths = inputs.stream().map(file -> file.path().toString()).toList();
      db.compactFiles(options, handle, paths, outputLevel, 0, null);
      return true;
    } catch (RocksDBException e) {
      if (store.isClosing() || isConflict(e, inputs)) {
        return false;
      }
      throw table.newStateException("compact", e);
    } finally {
      table.finishWrite();
    }
  }

  private boolean isConflict(RocksDBException failure, List<SstFile> inputs) {
    if (failure.getStatus() != null && failure.getStatus().getCode() == Status.Code.Aborted) {
      return true;
    }
    List<SstFile> current = listFiles();
    return inputs.stream()
        .anyMatch(input ->
            current.stream()
                .noneMatch(
                    file -> file.path().equals(input.path()) && file.level() == input.level()));
  }
}
