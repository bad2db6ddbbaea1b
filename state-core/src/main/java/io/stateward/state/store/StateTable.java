package io.stateward.state.store;

import io.stateward.state.Bytes;
import io.stateward.state.cache.CachedTable;
import io.stateward.state.cache.WriteBackCache;
import io.stateward.state.compaction.TableCompactor;
import io.stateward.state.lookup.GroupLengthReaders;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.table.ExpiringRows;
import io.stateward.state.table.PointTable;
import io.stateward.state.table.SortedTable;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// One state's rows in a [KeyedStore].
public final class StateTable {
  /// Flink's default for the age at which a file with a TTL is compacted regardless of its
  /// contents.
  public static final Duration DEFAULT_PERIODIC_COMPACTION_TIME = Duration.ofDays(30);

  private static final Long UNKNOWN_WRITE_TIME = Long.MIN_VALUE;

  final RocksTable rocks;
  final TableCompactor compactor;

  private final TableKind shape;
  private final @Nullable CachedTable cached;

  /// A lower bound of the rows' timestamps. Null until a new table is loaded or configured.
  private @Nullable Long earliestWriteTime;

  /// @param restored whether `rocks` may already have rows
  StateTable(TableKind shape, RocksTable rocks, @Nullable WriteBackCache cache, boolean restored) {
    this.shape = shape;
    this.rocks = rocks;
    this.compactor = new TableCompactor(rocks);
    this.earliestWriteTime = restored ? UNKNOWN_WRITE_TIME : null;
    this.cached =
        cache == null
            ? null
            : switch (shape) {
              case VALUE, LIST -> cache.createPointTable(rocks);
              case MAP, SET -> cache.createSortedTable(rocks);
            };
  }

  public TableKind getShape() {
    return shape;
  }

  /// The rows of a table of values or lists.
  public PointTable asPointTable() {
    return cached == null ? rocks : (PointTable) cached;
  }

  /// The rows of a table of maps or sets.
  public SortedTable asSortedTable() {
    return cached == null ? rocks : (SortedTable) cached;
  }

  /// Lets scans of a table of maps skip the files that lack their map.
  public void setGroupLengthReaders(GroupLengthReaders readers) {
    if (cached != null) {
      cached.getReader().setGroupLengthReaders(readers);
    }
  }

  void runDueCompactions(boolean busy) {
    try {
      compactor.runDueCompactions(busy);
    } finally {
      if (cached != null) {
        cached.getReader().releaseReplacedFiles();
      }
    }
  }

  /// Must be called before the table is dropped.
  void stopUsingFiles() {
    compactor.stop();
    if (cached != null) {
      cached.getReader().close();
    }
  }

  /// Adds a row in bulk, in any order, before the table is first read. End with
  /// [KeyedStore#finishLoading].
  public void load(Bytes key, Bytes value) {
    earliestWriteTime = UNKNOWN_WRITE_TIME;
    if (cached == null) {
      rocks.put(key, value);
    } else {
      cached.load(key, value);
    }
  }

  /// Configures compactions to remove the rows that `expiry` reports as expired, if its TTL allows
  /// that. No row is removed before this call, so only the current TTL applies to restored rows.
  ///
  /// @param elements see [TtlPolicy#createReclaimer]
  /// @param periodicCompactionTime the age at which a file is compacted even if little in it has
  ///   expired. With zero, the passage of time causes no compaction
  public void configureTtlCompaction(
      TtlPolicy expiry, Supplier<Consumer<Bytes>> elements, Duration periodicCompactionTime) {
    ExpiringRows rows = expiry.createReclaimer(shape, elements);
    if (rows == null || !rows.getTtl().reclaimed()) {
      earliestWriteTime = UNKNOWN_WRITE_TIME;
      rocks.setReclaimer(null);
      compactor.start();
      return;
    }
    if (earliestWriteTime == null) {
      earliestWriteTime = expiry.getCurrentMillis();
    }
    rocks.setReclaimer(rows);
    if (periodicCompactionTime.isPositive()) {
      compactor.startWithExpiry(rows, earliestWriteTime, periodicCompactionTime);
    } else {
      compactor.start();
    }
  }

  /// Returns the number of rows that compactions have removed or, for lists, truncated.
  /// Thread-safe.
  public long getReclaimedRowCount() {
    return rocks.getReclaimedRowCount();
  }

  /// Returns the size of the table's SST files, or 0 once it is closed. Thread-safe.
  public long getBytesOnDisk() {
    return rocks.getBytesOnDisk();
  }

  /// Returns an unsigned property of the table's column family, such as
  /// `rocksdb.estimate-num-keys`, or empty once the table is closed. Thread-safe.
  public OptionalLong findRocksDbProperty(String property) {
    return rocks.findLongProperty(property);
  }
}
