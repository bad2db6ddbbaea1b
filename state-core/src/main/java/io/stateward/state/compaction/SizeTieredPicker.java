package io.stateward.state.compaction;

import io.stateward.state.rocks.SstFile;
import java.util.List;
import java.util.Optional;

/// Picks compactions that merge files of similar size, so that a small flush never causes a large
/// file to be rewritten and uploaded again.
final class SizeTieredPicker {
  /// A level-0 file joins a merge if it is at most this many times as large as the newer files.
  private static final int MAX_SIZE_RATIO = 2;

  /// Level 0 is merged into the next level once it has this fraction of their total size. Until
  /// then it may hold that many superseded rows, which is more acceptable under a high write rate.
  private static final double IDLE_LEVEL0_FRACTION = 0.1;

  private static final double BUSY_LEVEL0_FRACTION = 0.3;

  private static final long MAX_SMALL_FILE_BYTES = 8 << 20;
  private static final int MIN_MERGED_SMALL_FILES = 8;

  private SizeTieredPicker() {}

  /// Returns `full`, the compaction of all of level 0 into the next level, or a cheaper merge.
  static Compaction pickLevel0Compaction(Compaction full, boolean busy) {
    List<SstFile> level0 = full.inputs().stream().filter(file -> file.level() == 0).toList();
    double fraction = busy ? BUSY_LEVEL0_FRACTION : IDLE_LEVEL0_FRACTION;
    return new Compaction(level0, 0).getInputBytes() >= fraction * full.getInputBytes()
        ? full
        : pickNewestFiles(level0);
  }

  /// Returns the merge of at least two of the newest `level0` files into one level-0 file.
  static Compaction pickNewestFiles(List<SstFile> level0) {
    int count = 0;
    for (long bytes = 0;
        count < level0.size() && (count < 2 || level0.get(count).bytes() <= MAX_SIZE_RATIO * bytes);
        count++) {
      bytes += level0.get(count).bytes();
    }
    return new Compaction(level0.subList(0, count), 0);
  }

  /// Returns a merge of adjacent small files below level 0. With increasing keys no flush overlaps
  /// another, so RocksDB would never merge them.
  ///
  /// @param files all files of the table, from the newest to the oldest
  static Optional<Compaction> pickAdjacentSmallFiles(List<SstFile> files) {
    for (int start = 0; start + MIN_MERGED_SMALL_FILES <= files.size(); start++) {
      int level = files.get(start).level();
      int end = start + MIN_MERGED_SMALL_FILES;
      List<SstFile> window = files.subList(start, end);
      long maxBytes = window.stream().mapToLong(SstFile::bytes).max().orElseThrow();
      if (level > 0
          && window.getLast().level() == level
          && maxBytes <= MAX_SMALL_FILE_BYTES
          && MAX_SIZE_RATIO * maxBytes <= new Compaction(window, level).getInputBytes()) {
        while (end < files.size()
            && files.get(end).level() == level
            && files.get(end).bytes() <= maxBytes) {
          end++;
        }
        return Optional.of(new Compaction(files.subList(start, end), level));
      }
    }
    return Optional.empty();
  }
}
