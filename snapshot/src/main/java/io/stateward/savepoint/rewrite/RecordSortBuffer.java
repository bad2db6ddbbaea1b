package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.storage.RandomAccessInput;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/// Sorts keyed records in memory: by key group, by state and optionally by key. The sort is stable.
/// Records are stored in one array, in the format of [SortedRunMerger].
final class RecordSortBuffer {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

  private final boolean sortsKeys;
  private final GrowableByteArray records = new GrowableByteArray();
  private final ByteStringSorter sorter = new ByteStringSorter();
  private final ByteReader key = ByteReader.of("", new byte[0]);
  private final ByteReader value = ByteReader.of("", new byte[0]);

  RecordSortBuffer(boolean sortsKeys) {
    this.sortsKeys = sortsKeys;
  }

  /// The number of bytes that the records occupy.
  int getByteCount() {
    return records.length();
  }

  void addRecord(int sortKey, ByteReader recordKey, ByteReader recordValue) {
    int index = records.length();
    SortedRunMerger.appendHeaderAndKey(records, sortKey, recordKey, recordValue);
    records.add(recordValue, (int) recordValue.remaining());
    indexRecord(index);
  }

  /// Adds the whole records in a range of `input`.
  void addRecords(RandomAccessInput input, long offset, int length) {
    int index = records.extend(length);
    input.read(offset, records.array(), index, length);
    while (index < records.length()) {
      index = indexRecord(index);
    }
  }

  /// Adds the record at `index` to the sort, and returns the index of its end.
  private int indexRecord(int index) {
    int keyLength = readInt(index);
    sorter.addString(
        index + SortedRunMerger.SORT_KEY_OFFSET, Integer.BYTES + (sortsKeys ? keyLength : 0));
    return index + SortedRunMerger.HEADER_BYTES + keyLength + readInt(index + Integer.BYTES);
  }

  /// Passes the records to `sink` in order, and empties this buffer.
  void drainTo(RecordSink sink) throws IOException {
    sorter.sortStrings(records.array());
    for (int rank = 0; rank < sorter.getStringCount(); rank++) {
      transferRecord(rank, sink);
    }
    records.truncate(0);
    sorter.clear();
  }

  private void transferRecord(int rank, RecordSink sink) throws IOException {
    int index = sorter.getOffset(rank) - SortedRunMerger.SORT_KEY_OFFSET;
    int sortKey = readInt(index + SortedRunMerger.SORT_KEY_OFFSET);
    int keyIndex = index + SortedRunMerger.HEADER_BYTES;
    int keyLength = readInt(index);
    key.reset("", 0, records.array(), keyIndex, keyLength);
    value.reset("", 0, records.array(), keyIndex + keyLength, readInt(index + Integer.BYTES));
    if (!sorter.mayHaveDuplicate(rank)) {
      sink.addUnique(sortKey >>> 16, sortKey & 0xffff, key, value);
    } else {
      sink.add(sortKey >>> 16, sortKey & 0xffff, key, value);
    }
  }

  private int readInt(int index) {
    return (int) INT.get(records.array(), index);
  }
}
