package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import java.io.IOException;
import java.util.Arrays;
import java.util.PriorityQueue;

/// Merges runs of records that are ordered by sort key: key group, then state index. The merge is
/// stable: records with equal sort keys keep their order within and across runs. If it sorts by
/// key, that order applies only to records whose keys are equal too.
final class SortedRunMerger {
  /// A record consists of its key length, value length and sort key, followed by the key and the
  /// value. Records are therefore ordered by one range of their bytes.
  static final int HEADER_BYTES = 12;

  static final int SORT_KEY_OFFSET = 8;

  private final PriorityQueue<Run> runs = new PriorityQueue<>();
  private final boolean sortsKeys;
  private final ByteReader key = ByteReader.of("", new byte[0]);
  private final ByteReader value = ByteReader.of("", new byte[0]);
  private int runCount;

  /// @param sortsKeys whether the runs are also ordered by the unsigned bytes of their keys
  SortedRunMerger(boolean sortsKeys) {
    this.sortsKeys = sortsKeys;
  }

  static int toSortKey(int keyGroup, int state) {
    return keyGroup << 16 | state;
  }

  /// Appends a record's header and key to `out`.
  static void appendHeaderAndKey(
      GrowableByteArray out, int sortKey, ByteReader key, ByteReader value) {
    int keyLength = (int) key.remaining();
    appendHeader(out, sortKey, keyLength, (int) value.remaining());
    out.add(key, keyLength);
  }

  static void appendHeader(GrowableByteArray out, int sortKey, int keyLength, int valueLength) {
    out.addLong((long) keyLength << 32 | valueLength);
    out.addInt(sortKey);
  }

  /// Returns a sink that writes sorted records to `file` as one run.
  static RecordSink createRunWriter(StateOutputStream file) {
    var headerAndKey = new GrowableByteArray();
    return (group, state, key, value) -> {
      headerAndKey.truncate(0);
      appendHeaderAndKey(headerAndKey, toSortKey(group, state), key, value);
      file.write(headerAndKey.array(), 0, headerAndKey.length());
      StateOutputStream.copyRemaining(value, file);
    };
  }

  void addRun(ByteReader in) {
    Run run = new Run(runCount++, in);
    if (run.readNextKey()) {
      runs.add(run);
    }
  }

  /// Writes the next records, up to but excluding the key group `end`.
  void drainTo(RecordSink writer, int end) throws IOException {
    while (!runs.isEmpty() && runs.element().sortKey >>> 16 < end) {
      Run run = runs.remove();
      Run next = runs.peek();
      boolean hasNext;
      do {
        writeRecord(run, writer);
        hasNext = run.readNextKey();
      } while (hasNext && run.sortKey >>> 16 < end && (next == null || run.compareTo(next) < 0));
      if (hasNext) {
        runs.add(run);
      }
    }
  }

  private void writeRecord(Run run, RecordSink writer) throws IOException {
    run.in.readRange(value, run.valueLength);
    writer.add(
        run.sortKey >>> 16,
        run.sortKey & 0xffff,
        key.reset("", 0, run.key.array(), 0, run.key.length()),
        value);
  }

  /// A run whose input is positioned at the value of its current record.
  private final class Run implements Comparable<Run> {
    final int index;
    final ByteReader in;
    final GrowableByteArray key = new GrowableByteArray();
    int sortKey;
    int valueLength;

    Run(int index, ByteReader in) {
      this.index = index;
      this.in = in;
    }

    boolean readNextKey() {
      if (!in.hasRemaining()) {
        return false;
      }
      int keyLength = in.readInt();
      valueLength = in.readInt();
      sortKey = in.readInt();
      key.truncate(0);
      key.add(in, keyLength);
      return true;
    }

    @Override
    public int compareTo(Run other) {
      int order = Integer.compare(sortKey, other.sortKey);
      if (order == 0 && sortsKeys) {
        order =
            Arrays.compareUnsigned(
                key.array(), 0, key.length(), other.key.array(), 0, other.key.length());
      }
      return order != 0 ? order : Integer.compare(index, other.index);
    }
  }
}
