package io.stateward.state.rocks;

/// What one table's reads and flushes say about the benefit of compacting it. Each counter has one
/// writer at a time, and another thread may read a slightly outdated value.
public final class TableActivity {
  private long rocksDbReadCount;
  private long extraFileReadCount;
  private volatile double insertedFraction;

  /// Records a point read or a scan through RocksDB, which probes every level-0 file.
  public void recordRocksDbRead() {
    rocksDbReadCount++;
  }

  public long getRocksDbReadCount() {
    return rocksDbReadCount;
  }

  /// Records that a direct read found entries in `fileCount` files.
  public void recordDirectRead(int fileCount) {
    extraFileReadCount += Math.max(0, fileCount - 1);
  }

  /// Returns how many files the direct reads needed after their first.
  public long getExtraFileReadCount() {
    return extraFileReadCount;
  }

  /// Records a flush of `rowCount` rows, of which `insertedCount` are known to replace no other.
  public void recordFlush(long rowCount, long insertedCount) {
    insertedFraction = (double) insertedCount / rowCount;
  }

  /// Returns the fraction of inserted rows in the latest flush.
  public double getInsertedFraction() {
    return insertedFraction;
  }
}
