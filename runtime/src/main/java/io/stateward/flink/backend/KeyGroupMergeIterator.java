package io.stateward.flink.backend;

import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.table.ExpiredPrefixFinder;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.jspecify.annotations.Nullable;

/// The rows of several states in the canonical order: by key group, then by state, then by key.
final class KeyGroupMergeIterator implements KeyValueStateIterator {
  private final int prefixBytes;
  private final PriorityQueue<Source> pendingSources =
      new PriorityQueue<>(
          Comparator.<Source>comparingInt(source -> source.keyGroup)
              .thenComparingInt(source -> source.id));

  private @Nullable Source current;
  private boolean newKeyGroup = true;
  private boolean newState = true;

  /// @param filters for each state, the function that finds expired rows to omit, or null to retain
  ///   all
  KeyGroupMergeIterator(
      List<RocksRowIterator> cursors,
      List<@Nullable ExpiredPrefixFinder> filters,
      int prefixBytes) {
    this.prefixBytes = prefixBytes;
    for (int id = 0; id < cursors.size(); id++) {
      Source source = new Source(id, cursors.get(id), filters.get(id));
      if (source.advance()) {
        pendingSources.add(source);
      }
    }
    current = pendingSources.poll();
  }

  @Override
  public void next() {
    Source last = getCurrentSource();
    int keyGroup = last.keyGroup;
    boolean hasRow = last.advance();
    if (!hasRow || last.keyGroup != keyGroup) {
      if (hasRow) {
        pendingSources.add(last);
      }
      current = pendingSources.poll();
    }
    newKeyGroup = current != null && current.keyGroup != keyGroup;
    newState = newKeyGroup || (current != null && current.id != last.id);
  }

  @Override
  public boolean isValid() {
    return current != null;
  }

  @Override
  public int keyGroup() {
    return getCurrentSource().keyGroup;
  }

  @Override
  public int kvStateId() {
    return getCurrentSource().id;
  }

  @Override
  public byte[] key() {
    return getCurrentSource().key;
  }

  @Override
  public byte[] value() {
    return getCurrentSource().value;
  }

  @Override
  public boolean isNewKeyGroup() {
    return newKeyGroup;
  }

  @Override
  public boolean isNewKeyValueState() {
    return newState;
  }

  /// The cursors belong to the snapshot.
  @Override
  public void close() {
    pendingSources.clear();
    current = null;
  }

  private Source getCurrentSource() {
    return Objects.requireNonNull(current, "There are no more rows");
  }

  private final class Source {
    private final int id;
    private final RocksRowIterator cursor;
    private final @Nullable ExpiredPrefixFinder filter;
    private int keyGroup;
    private byte[] key = {};
    private byte[] value = {};

    Source(int id, RocksRowIterator cursor, @Nullable ExpiredPrefixFinder filter) {
      this.id = id;
      this.cursor = cursor;
      this.filter = filter;
    }

    boolean advance() {
      for (RocksRowIterator.Row row; (row = cursor.next()) != null; ) {
        int expired =
            filter == null ? 0 : filter.getExpiredPrefixLength(MemorySegment.ofArray(row.value()));
        if (expired != ExpiredPrefixFinder.ENTIRE_ROW) {
          key = row.key();
          value =
              expired == 0
                  ? row.value()
                  : Arrays.copyOfRange(row.value(), expired, row.value().length);
          keyGroup = FlinkAdapter.extractKeyGroup(prefixBytes, key);
          return true;
        }
      }
      return false;
    }
  }
}
