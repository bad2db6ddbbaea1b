package io.stateward.state.compaction;

import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.SstFile;
import io.stateward.state.rocks.TableFiles;
import io.stateward.state.table.ExpiringRows;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Runs the compactions that are due in one table. Thread-safe.
public final class TableCompactor {
  private static final int EXPIRY_CHECKS_PER_TTL = 32;

  /// The first compaction of a list only merges its appended parts, which RocksDB does not pass to
  /// the filter. The second removes the expired elements.
  private static final int MAX_COMPACTIONS_WITHOUT_PROGRESS = 2;

  /// Bounds the time for which the other tables wait.
  private static final int MAX_EXPIRY_COMPACTIONS_PER_CALL = 16;

  private final RocksTable table;
  private final TableFiles files;
  private final CompactionTriggerPolicy triggerPolicy;

  /// Set without the monitor, so that the task thread does not wait for a compaction.
  private volatile @Nullable Expiry expiry;

  private volatile boolean running;
  private long fileVersion = -1;
  private long level0FileCount;
  private long tableBytes;

  /// The pickers of a table with a TTL, and the inputs of their last decisions.
  private static final class Expiry {
    final ExpiringRows rows;
    final TimeWindowPicker windows;
    final ExpiredFilePicker expiredFiles;
    final long checkIntervalMillis;
    @Nullable Long lastCheckTime;
    long lastPickedTableBytes = -1;

    Expiry(TableFiles files, ExpiringRows rows, long earliestWriteTime, Duration maxFileAge) {
      FileAges ages = new FileAges(files, rows, earliestWriteTime);
      this.rows = rows;
      windows = new TimeWindowPicker(ages);
      expiredFiles = new ExpiredFilePicker(ages, files.getLastLevel(), maxFileAge);
      checkIntervalMillis =
          Math.min(rows.getTtl().millis(), maxFileAge.toMillis()) / EXPIRY_CHECKS_PER_TTL;
    }
  }

  public TableCompactor(RocksTable table) {
    this.table = table;
    this.files = table.getFiles();
    this.triggerPolicy = new CompactionTriggerPolicy(table.getActivity());
  }

  /// Starts to schedule compactions by the number of level-0 files and of reads.
  public void start() {
    expiry = null;
    running = true;
  }

  /// Starts to schedule compactions also by the ages of `rows`.
  ///
  /// @param earliestWriteTime a lower bound of the table's timestamps
  /// @param maxFileAge the age at which a file is compacted regardless of its contents
  public void startWithExpiry(ExpiringRows rows, long earliestWriteTime, Duration maxFileAge) {
    expiry = new Expiry(files, rows, earliestWriteTime, maxFileAge);
    running = true;
  }

  /// Waits for a running compaction, and prevents later ones. The table may then be dropped.
  public synchronized void stop() {
    running = false;
  }

  /// Runs the due compactions on the calling thread. Call this at least once a second.
  ///
  /// @param busy whether the write rate, and not only checkpoints, causes flushes
  public synchronized void runDueCompactions(boolean busy) {
    if (!running) {
      return;
    }
    Expiry current = expiry;
    if (current != null) {
      removeExpiredRows(current);
    }
    boolean filesChanged = refreshFileStatistics();
    int trigger = triggerPolicy.computeTrigger(level0FileCount, tableBytes, busy);
    if (level0FileCount >= trigger) {
      compactLevel0(trigger, current, busy);
    }
    if (filesChanged) {
      SizeTieredPicker.pickAdjacentSmallFiles(files.listFiles()).ifPresent(this::runCompaction);
    }
  }

  /// Returns whether the files have changed. If not, an idle table costs one call of RocksDB.
  private boolean refreshFileStatistics() {
    long version = files.getVersion();
    if (version == fileVersion) {
      return false;
    }
    level0FileCount = table.getLevel0FileCount();
    tableBytes = table.getBytesOnDisk();
    fileVersion = version;
    return true;
  }

  private void compactLevel0(int trigger, @Nullable Expiry current, boolean busy) {
    Optional<Compaction> compaction;
    if (trigger == CompactionTriggerPolicy.READ_COST_TRIGGER) {
      compaction = pickEntireLevel0();
    } else if (current == null) {
      compaction =
          pickEntireLevel0().map(full -> SizeTieredPicker.pickLevel0Compaction(full, busy));
    } else {
      compaction = pickTimeWindow(current, busy);
    }
    if (compaction.isEmpty()) {
      return;
    }
    if (runCompaction(compaction.get())) {
      triggerPolicy.resetReadCost();
    } else if (current != null) {
      current.lastPickedTableBytes = -1;
    }
  }

  private Optional<Compaction> pickEntireLevel0() {
    List<SstFile> all = files.listFiles();
    return all.isEmpty() || all.getFirst().level() > 0
        ? Optional.empty()
        : Optional.of(Compaction.of(all, 0, files.getBaseLevel()));
  }

  /// Picking reads sampled rows, so it is repeated only after the files have changed.
  private Optional<Compaction> pickTimeWindow(Expiry current, boolean busy) {
    if (tableBytes == current.lastPickedTableBytes) {
      return Optional.empty();
    }
    current.lastPickedTableBytes = tableBytes;
    return current.windows.pickCompaction(files.getBaseLevel(), busy);
  }

  private void removeExpiredRows(Expiry current) {
    long now = current.rows.getClock().millis();
    Long lastCheckTime = current.lastCheckTime;
    if (lastCheckTime != null
        && now >= lastCheckTime
        && now - lastCheckTime < current.checkIntervalMillis) {
      return;
    }
    int attemptsWithoutProgress = 0;
    for (int i = 0; i < MAX_EXPIRY_COMPACTIONS_PER_CALL; i++) {
      Optional<Compaction> beneficial =
          attemptsWithoutProgress < MAX_COMPACTIONS_WITHOUT_PROGRESS
              ? current.expiredFiles.pickBeneficialCompaction()
              : Optional.empty();
      Optional<Compaction> compaction = beneficial.or(current.expiredFiles::pickOverdueCompaction);
      if (compaction.isEmpty()) {
        current.lastCheckTime = now;
        return;
      }
      long reclaimedBefore = table.getReclaimedRowCount();
      if (!runCompaction(compaction.get())) {
        return;
      }
      attemptsWithoutProgress =
          table.getReclaimedRowCount() > reclaimedBefore ? 0 : attemptsWithoutProgress + 1;
    }
  }

  private boolean runCompaction(Compaction compaction) {
    return files.compactFiles(compaction.inputs(), compaction.outputLevel());
  }
}
