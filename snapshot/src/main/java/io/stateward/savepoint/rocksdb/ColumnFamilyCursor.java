package io.stateward.savepoint.rocksdb;

import static io.stateward.sst.EntryType.DELETION;
import static io.stateward.sst.EntryType.MERGE;
import static io.stateward.sst.EntryType.SINGLE_DELETION;
import static io.stateward.sst.EntryType.VALUE;

import io.stateward.savepoint.format.ListFraming;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.sst.BlockCursor;
import io.stateward.sst.RangeDeletion;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// The live keys of a column family, in order, each with the value that RocksDB would return.
public final class ColumnFamilyCursor implements AutoCloseable {
  private final List<SstCursor> runs = new ArrayList<>();
  private final PriorityQueue<SstCursor> runHeap = new PriorityQueue<>();
  // Each run is positioned at or after the current key, so a range deletion is loaded before any
  // key that it covers.
  private final PriorityQueue<RangeDeletion> pendingRangeDeletions =
      new PriorityQueue<>((a, b) -> Arrays.compareUnsigned(a.start(), b.start()));
  private final PriorityQueue<RangeDeletion> activeRangeDeletions =
      new PriorityQueue<>((a, b) -> Long.compare(b.sequence(), a.sequence()));
  private final GrowableByteArray key = new GrowableByteArray();
  private final GrowableByteArray mergeBuffer = new GrowableByteArray();
  private @Nullable SstCursor currentRun;
  private boolean started;

  private String file = "";
  private long offset;
  private byte[] value = new byte[0];
  private int valueOffset;
  private int valueLength;

  ColumnFamilyCursor(
      List<SstFileMetadata> tables,
      Function<SstFileMetadata, RandomAccessInput> opener,
      byte[] from) {
    // SST files overlap only in level 0, so each other level is one sorted run.
    Map<Integer, List<SstFileMetadata>> levels = new TreeMap<>();
    for (SstFileMetadata table : tables) {
      if (Arrays.compareUnsigned(table.end(), from) <= 0) {
        continue;
      }
      if (table.level() == 0) {
        runs.add(new SstCursor(List.of(table), opener, from, pendingRangeDeletions));
      } else {
        levels.computeIfAbsent(table.level(), _ -> new ArrayList<>()).add(table);
      }
    }
    for (List<SstFileMetadata> level : levels.values()) {
      // If the versions of one key span several SST files, the newest file sorts first.
      level.sort(
          Comparator.comparing(SstFileMetadata::smallest, Arrays::compareUnsigned)
              .thenComparing(SstFileMetadata::end, Arrays::compareUnsigned)
              .thenComparingLong(table -> -table.lastSequence()));
      runs.add(new SstCursor(level, opener, from, pendingRangeDeletions));
    }
  }

  /// Advances to the next key less than `limit`. Returns false, without consuming it, at any other
  /// key.
  public boolean next(byte[] limit) {
    if (started) {
      skipOlderVersions();
    } else {
      started = true;
      for (SstCursor run : runs) {
        if (run.next()) {
          runHeap.add(run);
        }
      }
      currentRun = runHeap.poll();
    }
    for (SstCursor run = currentRun; run != null; run = currentRun) {
      if (Arrays.compareUnsigned(run.key, 0, run.keyLength, limit, 0, limit.length) >= 0) {
        return false;
      }
      key.set(run.key, 0, run.keyLength);
      file = run.source().name();
      offset = run.source().toFileOffset(run.entry().block().getPosition());
      if (resolveValue(run)) {
        return true;
      }
      skipOlderVersions();
    }
    return false;
  }

  /// Resets `reader` to the current key, without its first `prefixLength` bytes.
  public void readKey(ByteReader reader, int prefixLength) {
    if (key.length() < prefixLength) {
      throw new DamagedSnapshotException(
          file,
          offset,
          "key length " + key.length() + " is less than key-group prefix length " + prefixLength);
    }
    reader.reset(file, offset, key.array(), prefixLength, key.length() - prefixLength);
  }

  /// Resets `reader` to the current value. Reported offsets are relative to the start of the block.
  public void readValue(ByteReader reader) {
    reader.reset(file, offset, value, valueOffset, valueLength);
  }

  @Override
  public void close() {
    runs.forEach(SstCursor::close);
  }

  private boolean resolveValue(SstCursor newest) {
    long deletionSequence = findRangeDeletionSequence();
    if (!isLive(newest, deletionSequence)) {
      return false;
    }
    if (newest.type == VALUE) {
      BlockCursor entry = newest.entry();
      value = entry.block().array;
      valueOffset = entry.getValueOffset();
      valueLength = entry.getValueLength();
      return true;
    }
    // Merge operands are read newest first. Reversing each operand and then the whole buffer
    // restores insertion order in place.
    mergeBuffer.truncate(0);
    for (SstCursor run = newest; ; ) {
      BlockCursor entry = run.entry();
      int start = mergeBuffer.length();
      mergeBuffer.add(entry.block().array, entry.getValueOffset(), entry.getValueLength());
      reverseMergeBuffer(start);
      if (run.type == VALUE) {
        break;
      }
      run = advanceRun(run);
      if (run == null
          || !key.contentEquals(run.key, 0, run.keyLength)
          || !isLive(run, deletionSequence)) {
        break;
      }
      ListFraming.appendSeparator(mergeBuffer);
    }
    reverseMergeBuffer(0);
    value = mergeBuffer.array();
    valueOffset = 0;
    valueLength = mergeBuffer.length();
    return true;
  }

  private void reverseMergeBuffer(int from) {
    byte[] bytes = mergeBuffer.array();
    for (int low = from, high = mergeBuffer.length() - 1; low < high; low++, high--) {
      byte swapped = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = swapped;
    }
  }

  private static boolean isLive(SstCursor run, long deletionSequence) {
    return switch (run.type) {
      case VALUE, MERGE -> run.sequence >= deletionSequence;
      case DELETION, SINGLE_DELETION -> false;
      default ->
          throw RocksDatabaseReader.newUnsupportedFeatureException(
              run.source(), "entries of type " + run.type);
    };
  }

  /// The sequence number of the newest range deletion that covers the key, or 0.
  private long findRangeDeletionSequence() {
    while (!pendingRangeDeletions.isEmpty()
        && isKeyAtLeast(pendingRangeDeletions.element().start())) {
      activeRangeDeletions.add(pendingRangeDeletions.remove());
    }
    while (!activeRangeDeletions.isEmpty() && isKeyAtLeast(activeRangeDeletions.element().end())) {
      activeRangeDeletions.remove();
    }
    return activeRangeDeletions.isEmpty() ? 0 : activeRangeDeletions.element().sequence();
  }

  private boolean isKeyAtLeast(byte[] bound) {
    return Arrays.compareUnsigned(key.array(), 0, key.length(), bound, 0, bound.length) >= 0;
  }

  private void skipOlderVersions() {
    for (SstCursor run = currentRun;
        run != null && key.contentEquals(run.key, 0, run.keyLength); ) {
      run = advanceRun(run);
    }
  }

  /// Advances `run`, which has the smallest key, and returns the run with the smallest key
  /// afterwards.
  private @Nullable SstCursor advanceRun(SstCursor run) {
    if (!run.next()) {
      currentRun = runHeap.poll();
    } else if (!runHeap.isEmpty() && run.compareTo(runHeap.element()) > 0) {
      currentRun = runHeap.remove();
      runHeap.add(run);
    }
    return currentRun;
  }
}
