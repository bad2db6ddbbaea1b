package io.stateward.state.compaction;

import io.stateward.state.rocks.TableActivity;

/// Chooses the number of level-0 files at which a table is compacted.
///
/// A compaction rewrites files, and without one reads search more files and superseded rows stay on
/// disk. So the trigger is high while the write rate is, especially if the rows are new, and drops
/// to 1 once the reads have cost a significant fraction of a compaction.
final class CompactionTriggerPolicy {
  static final int INSERTING_LEVEL0_FILE_TRIGGER = 14;
  static final int BUSY_LEVEL0_FILE_TRIGGER = 8;

  /// RocksDB's default.
  static final int IDLE_LEVEL0_FILE_TRIGGER = 4;

  /// The trigger once reads have cost enough to justify any compaction.
  static final int READ_COST_TRIGGER = 1;

  private static final double MIN_INSERTED_FRACTION = 0.75;

  /// The compaction budget, in bytes, for each level-0 file probe. One probe takes as long as
  /// compacting about 32 bytes of small rows, but it blocks its caller, whereas compaction runs in
  /// the background.
  private static final int BYTES_PER_FILE_PROBE = 128;

  /// Reading a block of one more file counts as this many probes.
  private static final int PROBES_PER_FILE_READ = 2;

  private static final long MIN_COMPACTION_BYTES = 4 << 20;

  /// RocksDB's target size for the next level.
  private static final long MAX_COMPACTION_BYTES = 512 << 20;

  private final TableActivity activity;
  private long lastReadCount;
  private long lastExtraReadCount;
  private long probeCount;

  CompactionTriggerPolicy(TableActivity activity) {
    this.activity = activity;
  }

  /// Returns the level-0 compaction trigger to use until the next call.
  ///
  /// @param bytes the size of the table
  /// @param busy whether the write rate, and not only checkpoints, causes flushes
  int computeTrigger(long fileCount, long bytes, boolean busy) {
    long readCount = activity.getRocksDbReadCount();
    long extraReadCount = activity.getExtraFileReadCount();
    probeCount +=
        (readCount - lastReadCount) * fileCount
            + (extraReadCount - lastExtraReadCount) * PROBES_PER_FILE_READ;
    lastReadCount = readCount;
    lastExtraReadCount = extraReadCount;
    if (fileCount == 0) {
      resetReadCost();
    }
    if (probeCount * BYTES_PER_FILE_PROBE
        >= Math.clamp(bytes, MIN_COMPACTION_BYTES, MAX_COMPACTION_BYTES)) {
      resetReadCost();
      return READ_COST_TRIGGER;
    }
    if (!busy) {
      return IDLE_LEVEL0_FILE_TRIGGER;
    }
    return activity.getInsertedFraction() >= MIN_INSERTED_FRACTION
        ? INSERTING_LEVEL0_FILE_TRIGGER
        : BUSY_LEVEL0_FILE_TRIGGER;
  }

  /// Discards the cost of the reads so far. Call this after a compaction of level 0.
  void resetReadCost() {
    lastReadCount = activity.getRocksDbReadCount();
    lastExtraReadCount = activity.getExtraFileReadCount();
    probeCount = 0;
  }
}
