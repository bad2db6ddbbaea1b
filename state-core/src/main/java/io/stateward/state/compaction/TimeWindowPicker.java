package io.stateward.state.compaction;

import io.stateward.state.rocks.SstFile;
import java.util.List;
import java.util.Optional;

/// Picks how to reduce the number of level-0 files of a table with a TTL.
///
/// Merging level 0 into the level below mixes new rows with old ones, which must then be rewritten
/// each time some of them expire. So only the files of the current time window are merged, within
/// level 0. The files of earlier windows stay as they are until they have wholly expired, unless
/// newer files supersede enough of their rows to justify merging everything.
final class TimeWindowPicker {
  private static final int BYTES_PER_SUPERSEDED_BYTE = 8;

  /// The current window is merged early at this many level-0 files, to stay below RocksDB's
  /// trigger.
  private static final int MAX_LEVEL0_FILES = 10;

  private final FileAges ages;

  TimeWindowPicker(FileAges ages) {
    this.ages = ages;
  }

  /// Returns the compaction to run, given that level 0 has reached the trigger.
  Optional<Compaction> pickCompaction(int baseLevel, boolean busy) {
    List<SstFile> files = ages.refresh();
    List<SstFile> level0 = files.stream().filter(file -> file.level() == 0).toList();
    if (level0.isEmpty()) {
      return Optional.empty();
    }
    Compaction full = Compaction.of(files, 0, baseLevel);
    List<SstFile> window =
        level0.stream().takeWhile(file -> !ages.hasRowsBeforeCurrentWindow(file)).toList();
    boolean windowIsFull =
        window.size() >= CompactionTriggerPolicy.BUSY_LEVEL0_FILE_TRIGGER
            || (level0.size() >= MAX_LEVEL0_FILES
                && window.size() >= CompactionTriggerPolicy.IDLE_LEVEL0_FILE_TRIGGER);
    boolean hasEarlierWindows =
        window.size() < level0.size() || ages.hasRowsBeforeCurrentWindow(full.inputs().getLast());
    if (windowIsFull && !hasEarlierWindows) {
      return Optional.of(SizeTieredPicker.pickLevel0Compaction(full, busy));
    }
    if (hasManySupersededRows(full)) {
      return Optional.of(full);
    }
    return windowIsFull ? Optional.of(SizeTieredPicker.pickNewestFiles(window)) : Optional.empty();
  }

  private boolean hasManySupersededRows(Compaction compaction) {
    long requiredBytes = compaction.getInputBytes() / BYTES_PER_SUPERSEDED_BYTE;
    for (SstFile file : compaction.inputs().reversed()) {
      requiredBytes -= ages.estimateSupersededBytes(file);
      if (requiredBytes <= 0) {
        return true;
      }
    }
    return false;
  }
}
