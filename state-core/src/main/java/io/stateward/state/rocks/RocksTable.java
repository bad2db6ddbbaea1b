package io.stateward.state.rocks;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import io.stateward.state.table.ExpiredPrefixFinder;
import io.stateward.state.table.PointTable;
import io.stateward.state.table.RowBatch;
import io.stateward.state.table.SortedTable;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.RocksIteratorInterface;

/// One column family.
public final class RocksTable implements PointTable, SortedTable {
  /// Only one read in this many inserts its block into the block cache. Frequently read blocks are
  /// still cached quickly, and random reads of a large table neither cause an eviction each nor
  /// evict the index blocks.
  private static final int READS_PER_CACHED_BLOCK = 16;

  private final String name;
  private final RocksStore store;
  private final RocksDB db;
  private final RocksOptions rocksOptions;
  private final ColumnFamilyHandle handle;
  private final ColumnFamilyResources family;
  private final PointReader pointReader;
  private final TableFiles files;
  private final BlockSizer blockSizer;
  private final TableActivity activity = new TableActivity();
  private final LongAdder reclaimedRows = new LongAdder();

  private volatile long writeCount;

  /// Reused between scans, since creating an iterator costs more than a seek. Any write closes it.
  private @Nullable RocksIterator scanner;

  /// A column family's options and filter, which must outlive the database.
  record ColumnFamilyResources(ColumnFamilyOptions options, @Nullable TtlCompactionFilter filter) {
    static ColumnFamilyResources create(RocksOptions tuning, boolean expiring) {
      TtlCompactionFilter filter = expiring ? TtlCompactionFilter.create() : null;
      ColumnFamilyOptions options = tuning.createColumnFamilyOptions();
      return new ColumnFamilyResources(
          filter == null ? options : options.setCompactionFilter(filter), filter);
    }

    ColumnFamilyDescriptor createDescriptor(String name) {
      return new ColumnFamilyDescriptor(name.getBytes(StandardCharsets.UTF_8), options);
    }

    void close() {
      options.close();
      if (filter != null) {
        filter.close();
      }
    }
  }

  RocksTable(
      String name, RocksStore store, ColumnFamilyHandle handle, ColumnFamilyResources family) {
    this.name = name;
    this.store = store;
    this.db = store.db;
    this.rocksOptions = store.rocksOptions;
    this.handle = handle;
    this.family = family;
    this.blockSizer = new BlockSizer(db, handle);
    this.pointReader = new PointReader(db, handle);
    this.files = new TableFiles(this, store, handle, family.options());
  }

  @Override
  public synchronized boolean get(Bytes key, Bytes value) {
    value.clear();
    checkOpen();
    activity.recordRocksDbRead();
    ReadOptions options =
        activity.getRocksDbReadCount() % READS_PER_CACHED_BLOCK == 0
            ? rocksOptions.cachingReadOptions
            : rocksOptions.nonCachingReadOptions;
    try {
      return pointReader.read(options, key, value);
    } catch (RocksDBException e) {
      throw newStateException("read", e);
    }
  }

  @Override
  public void put(Bytes key, Bytes value) {
    runWrite(
        () -> db.put(getOpenHandle(), rocksOptions.writeOptions, key.toArray(), value.toArray()));
  }

  @Override
  public void append(Bytes key, Bytes part) {
    runWrite(
        () -> db.merge(getOpenHandle(), rocksOptions.writeOptions, key.toArray(), part.toArray()));
  }

  @Override
  public void delete(Bytes key) {
    runWrite(() -> db.delete(getOpenHandle(), rocksOptions.writeOptions, key.toArray()));
  }

  @Override
  public boolean get(Bytes key, int groupLength, Bytes value) {
    return get(key, value);
  }

  @Override
  public void put(Bytes key, int groupLength, Bytes value) {
    put(key, value);
  }

  @Override
  public void delete(Bytes key, int groupLength) {
    delete(key);
  }

  @Override
  public RowBatch scan(Bytes from, int groupLength, int limit) {
    return scan(from, groupLength, null, limit);
  }

  /// As the other overload, for the keys that are less than `end` unless that is null.
  public synchronized RowBatch scan(Bytes from, int groupLength, @Nullable Bytes end, int limit) {
    if (scanner == null) {
      scanner = db.newIterator(getOpenHandle(), rocksOptions.cachingReadOptions);
    }
    activity.recordRocksDbRead();
    RowBatch rows = new RowBatch(limit);
    Bytes prefix = from.prefix(groupLength);
    for (scanner.seek(from.toArray()); hasRow(scanner); scanner.next()) {
      Bytes key = Bytes.of(scanner.key());
      if (!key.startsWith(prefix) || (end != null && key.compareUnsigned(end) >= 0)) {
        break;
      }
      rows.add(key, Bytes.of(scanner.value()));
      if (rows.isFull()) {
        break;
      }
    }
    return rows;
  }

  /// An iterator also becomes invalid on a corrupt file, which must not be mistaken for the end of
  /// the table.
  static boolean hasRow(RocksIteratorInterface iterator) {
    if (iterator.isValid()) {
      return true;
    }
    try {
      iterator.status();
      return false;
    } catch (RocksDBException e) {
      throw new StateException("Could not read stored rows", e);
    }
  }

  /// Opens a cursor at the first row.
  public RocksRowIterator openCursor() {
    RocksRowIterator cursor =
        new RocksRowIterator(
            db.newIterator(getOpenHandle(), rocksOptions.scanReadOptions), store.cursors);
    store.cursors.add(cursor);
    cursor.seek(new byte[0]);
    return cursor;
  }

  public boolean isEmpty() {
    return scan(new Bytes(), 0, 1).size() == 0;
  }

  /// Starts a file for this table. Only one can be open at a time.
  ///
  /// @param preloads whether to read the finished file, so that it is in the page cache
  public SstFileBuilder createSstFile(boolean preloads) {
    return new SstFileBuilder(
        this,
        store.getTemporaryFile(getOpenHandle().getID()),
        new Options(rocksOptions.databaseOptions, family.options())
            .setTableFormatConfig(rocksOptions.createTableConfig(blockSizer.getBlockBytes())),
        preloads);
  }

  void ingestFile(Path file, long rowCount, long rowBytes) {
    checkOpen();
    blockSizer.recordFlush(rowCount, rowBytes);
    try (IngestExternalFileOptions options = new IngestExternalFileOptions()) {
      options.setMoveFiles(true).setWriteGlobalSeqno(false);
      runWrite(() -> db.ingestExternalFile(getOpenHandle(), List.of(file.toString()), options));
    }
  }

  /// Deletes every row outside `[from, to)`.
  public void retainRange(byte[] from, byte[] to) {
    byte[] end;
    try (RocksIterator last = db.newIterator(getOpenHandle(), rocksOptions.cachingReadOptions)) {
      last.seekToLast();
      end = hasRow(last) ? Bytes.of(last.key()).successor().toArray() : to;
    }
    deleteRange(new byte[0], from);
    deleteRange(to, end);
  }

  private void deleteRange(byte[] from, byte[] to) {
    if (Arrays.compareUnsigned(from, to) < 0) {
      runWrite(() -> db.deleteFilesInRanges(getOpenHandle(), List.of(from, to), false));
      runWrite(() -> db.deleteRange(getOpenHandle(), rocksOptions.writeOptions, from, to));
    }
  }

  /// Sets the filter that compactions apply. The table must have been opened with `expiring`.
  public void setReclaimer(@Nullable ExpiredPrefixFinder reclaimer) {
    TtlCompactionFilter filter = family.filter();
    if (filter != null) {
      filter.setReclaimer(
          reclaimer == null
              ? null
              : row -> {
                int expired = reclaimer.getExpiredPrefixLength(row);
                if (expired != 0) {
                  reclaimedRows.increment();
                }
                return expired;
              });
    } else if (reclaimer != null) {
      throw new IllegalStateException(
          "State '" + name + "' was opened without a compaction filter");
    }
  }

  /// Returns the number of rows that compactions have removed or, for lists, truncated.
  public long getReclaimedRowCount() {
    return reclaimedRows.sum();
  }

  public TableFiles getFiles() {
    return files;
  }

  public TableActivity getActivity() {
    return activity;
  }

  /// Returns a number that has increased by the time that any write or requested compaction
  /// returns.
  public long getWriteCount() {
    return writeCount;
  }

  /// Compacts every file, and returns when that is done.
  public void compact() {
    try (CompactRangeOptions options = new CompactRangeOptions()) {
      options.setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kForce);
      runWrite(() -> db.compactRange(getOpenHandle(), null, null, options));
    }
  }

  /// Writes the memtable to a file.
  public void flush() {
    try (FlushOptions options = new FlushOptions().setWaitForFlush(true)) {
      runWrite(() -> db.flush(options, getOpenHandle()));
    }
  }

  /// The size of the files that hold the current rows, or 0 once the table is closed.
  public long getBytesOnDisk() {
    return findLongProperty("rocksdb.live-sst-files-size").orElse(0);
  }

  /// Returns a numeric property of RocksDB, or empty once the table is closed. Thread-safe.
  public synchronized OptionalLong findLongProperty(String property) {
    return handle.isOwningHandle()
        ? OptionalLong.of(getLongProperty(property))
        : OptionalLong.empty();
  }

  /// Returns the number of level-0 files, each of which a read may have to probe.
  public long getLevel0FileCount() {
    return getLongProperty("rocksdb.num-files-at-level0");
  }

  /// Whether RocksDB has stopped compacting after an error, such as a full disk.
  public boolean hasBackgroundErrors() {
    return getLongProperty("rocksdb.background-errors") > 0;
  }

  long getLongProperty(String property) {
    try {
      return Long.parseUnsignedLong(db.getProperty(getOpenHandle(), property));
    } catch (RocksDBException e) {
      throw newStateException("read", e);
    }
  }

  void drop() {
    runWrite(() -> db.dropColumnFamily(getOpenHandle()));
    close();
  }

  synchronized void close() {
    closeScanner();
    handle.close();
  }

  private interface Write {
    void run() throws RocksDBException;
  }

  private void runWrite(Write write) {
    try {
      write.run();
    } catch (RocksDBException e) {
      throw newStateException("write", e);
    } finally {
      finishWrite();
    }
  }

  synchronized void finishWrite() {
    closeScanner();
    writeCount++;
  }

  private void closeScanner() {
    if (scanner != null) {
      scanner.close();
      scanner = null;
    }
  }

  private ColumnFamilyHandle getOpenHandle() {
    checkOpen();
    return handle;
  }

  private void checkOpen() {
    if (!handle.isOwningHandle()) {
      throw new StateException("State '" + name + "' is closed");
    }
  }

  StateException newStateException(String verb, RocksDBException cause) {
    return new StateException("Could not " + verb + " state '" + name + "'", cause);
  }
}
