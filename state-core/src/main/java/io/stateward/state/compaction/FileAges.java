package io.stateward.state.compaction;

import io.stateward.state.Ttl;
import io.stateward.state.compaction.WriteTimeSample.Point;
import io.stateward.state.rocks.SstFile;
import io.stateward.state.rocks.TableFiles;
import io.stateward.state.table.ExpiringRows;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// What is known about the ages of one table's files and of their rows. A file is scanned at most
/// once, and only when a decision depends on it. A file that has just been deleted counts as empty.
final class FileAges {
  /// The time span of the rows that may share a file, as a fraction of the TTL.
  private static final int WINDOWS_PER_TTL = 4;

  private final TableFiles files;
  private final ExpiringRows rows;
  private final Ttl ttl;
  private final long earliestWriteTime;
  private final Map<Path, WriteTimeSample> samples = new HashMap<>();
  private final Map<Path, Long> firstListedTimes = new HashMap<>();
  private List<SstFile> current = List.of();
  private long listedVersion = -1;
  private long now;

  /// @param earliestWriteTime a lower bound of the table's timestamps
  FileAges(TableFiles files, ExpiringRows rows, long earliestWriteTime) {
    this.files = files;
    this.rows = rows;
    this.ttl = rows.getTtl();
    this.earliestWriteTime = earliestWriteTime;
  }

  /// Lists the current files, from the newest to the oldest, and reads the clock for the other
  /// methods.
  List<SstFile> refresh() {
    now = rows.getClock().millis();
    long version = files.getVersion();
    if (version != listedVersion) {
      current = files.listFiles();
      listedVersion = version;
      Set<Path> paths = current.stream().map(SstFile::path).collect(Collectors.toSet());
      samples.keySet().retainAll(paths);
      firstListedTimes.keySet().retainAll(paths);
      paths.forEach(path -> firstListedTimes.putIfAbsent(path, now));
    }
    return current;
  }

  /// Returns the time since `file` was first listed.
  Duration getFileAge(SstFile file) {
    return Duration.ofMillis(now - firstListedTimes.getOrDefault(file.path(), now));
  }

  boolean mayHaveExpiredRows() {
    return ttl.isExpired(earliestWriteTime, now);
  }

  /// Whether `file` has rows older than one time window.
  boolean hasRowsBeforeCurrentWindow(SstFile file) {
    long windowStart = addSaturated(now, -ttl.millis() / WINDOWS_PER_TTL);
    return earliestWriteTime <= windowStart
        && listPoints(file).stream().anyMatch(point -> point.writeTime() <= windowStart);
  }

  /// Whether some rows of `file` are live now, and none will be after one more time window.
  boolean expiresWithinWindow(SstFile file) {
    long windowEnd = addSaturated(now, ttl.millis() / WINDOWS_PER_TTL);
    List<Point> points = listPoints(file);
    return points.stream().allMatch(point -> ttl.isExpired(point.writeTime(), windowEnd))
        && !points.stream().allMatch(this::isExpired);
  }

  /// Estimates the bytes of `file` that a compaction into the last level would remove. Tombstones
  /// count only beside expired rows or alone, so that they never cause live rows to be uploaded.
  long estimateExpiredBytes(SstFile file) {
    WriteTimeSample sample = findSample(file);
    if (sample == null) {
      return 0;
    }
    long expiredBytes = sample.estimateBytes(this::isExpired);
    return expiredBytes > 0 || sample.getPoints().isEmpty()
        ? expiredBytes + sample.estimateTombstoneBytes()
        : 0;
  }

  /// Estimates the bytes of the unexpired entries of `file` that newer files replace or delete.
  long estimateSupersededBytes(SstFile file) {
    WriteTimeSample sample = findSample(file);
    if (sample == null) {
      return 0;
    }
    var currentWriteTimes = new IdentityHashMap<byte[], Long>();
    return sample.estimateBytes(point ->
        !isExpired(point)
            && currentWriteTimes.computeIfAbsent(point.key(), this::readWriteTime)
                > point.writeTime());
  }

  /// Returns the first write time of the current row, or the maximum if the row is deleted.
  private long readWriteTime(byte[] key) {
    byte[] header = new byte[ExpiringRows.HEADER_BYTES];
    return files.readValuePrefix(key, header)
        ? rows.getFirstWriteTime(MemorySegment.ofArray(header))
        : Long.MAX_VALUE;
  }

  private boolean isExpired(Point point) {
    return ttl.isExpired(point.writeTime(), now);
  }

  private List<Point> listPoints(SstFile file) {
    WriteTimeSample sample = findSample(file);
    return sample == null ? List.of() : sample.getPoints();
  }

  private @Nullable WriteTimeSample findSample(SstFile file) {
    return samples.computeIfAbsent(file.path(), _ -> WriteTimeSample.read(files, file, rows));
  }

  private static long addSaturated(long time, long millis) {
    long sum = time + millis;
    return (sum < time) == (millis < 0) ? sum : millis < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
  }
}
