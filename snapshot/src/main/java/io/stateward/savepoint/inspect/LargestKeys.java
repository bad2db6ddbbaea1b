package io.stateward.savepoint.inspect;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/// Retains the [#MAX_KEY_COUNT] largest keys by size in bytes.
final class LargestKeys {
  static final int MAX_KEY_COUNT = 10;

  /// @param keyBytes bytes that start with the serialized key
  @SuppressWarnings("ArrayRecordComponent")
  record Entry(byte[] keyBytes, int keyGroup, long rows, long bytes) implements Serializable {}

  private final List<Entry> entries = new ArrayList<>();
  private long thresholdBytes = -1;

  boolean exceedsThreshold(long bytes) {
    return bytes > thresholdBytes;
  }

  void offer(Entry entry) {
    int index = 0;
    while (index < entries.size() && entries.get(index).bytes() >= entry.bytes()) {
      index++;
    }
    entries.add(index, entry);
    if (entries.size() > MAX_KEY_COUNT) {
      entries.removeLast();
    }
    if (entries.size() == MAX_KEY_COUNT) {
      thresholdBytes = entries.getLast().bytes();
    }
  }

  /// The entries in descending order of size.
  List<Entry> entries() {
    return entries;
  }
}
