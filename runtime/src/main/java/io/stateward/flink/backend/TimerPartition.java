package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import io.stateward.state.store.PrefixIterator;
import io.stateward.state.table.SortedTable;
import java.util.Collection;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.heap.AbstractHeapPriorityQueueElement;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/// One key group of a priority queue. The serialized order of elements is their priority order, so
/// the queue is a group of rows without values, and its head is the first row.
final class TimerPartition<T> extends AbstractHeapPriorityQueueElement
    implements InternalPriorityQueue<T> {
  private static final Bytes NO_VALUE = Bytes.of(new byte[0]);
  private static final int ITERATION_BATCH_ROWS = 128;

  private final SortedTable table;
  private final Bytes group;
  private final Codec<T> codec;
  private final Bytes keyBuffer;

  /// The first row, or null if there is none.
  private @Nullable Bytes headKey;

  private @Nullable T head;

  /// A scan positioned at the head. It may have read ahead.
  private @Nullable PrefixIterator headScan;

  /// @param scratch may be shared with other partitions
  TimerPartition(SortedTable table, byte[] group, Codec<T> codec, Bytes scratch) {
    this.table = table;
    this.group = Bytes.of(group);
    this.codec = codec;
    this.keyBuffer = scratch;
    advanceHead(new PrefixIterator(table, this.group, group.length, 1));
  }

  @Override
  public @Nullable T peek() {
    return head;
  }

  @Override
  public @Nullable T poll() {
    T polled = head;
    if (headKey != null) {
      table.delete(headKey, group.length());
      // Seeking to the old head avoids the tombstones before it.
      advanceHead(
          headScan != null ? headScan : new PrefixIterator(table, headKey, group.length(), 1));
    }
    return polled;
  }

  /// Returns whether the head changed.
  @Override
  public boolean add(T element) {
    Bytes key = encodeKey(element);
    int order = headKey == null ? -1 : key.compareUnsigned(headKey);
    if (order != 0) {
      table.put(key, group.length(), NO_VALUE);
      invalidateScanIfRead(key);
    }
    if (order < 0) {
      setHead(key.copy());
    }
    return order < 0;
  }

  /// Returns whether the head changed.
  @Override
  public boolean remove(T element) {
    Bytes key = encodeKey(element);
    int order = headKey == null ? -1 : key.compareUnsigned(headKey);
    if (order == 0) {
      poll();
    } else if (order > 0) {
      table.delete(key, group.length());
      invalidateScanIfRead(key);
    }
    return order == 0;
  }

  @Override
  public void addAll(@Nullable Collection<? extends T> elements) {
    if (elements != null) {
      elements.forEach(this::add);
    }
  }

  @Override
  public boolean isEmpty() {
    return headKey == null;
  }

  @Override
  public int size() {
    return (int) streamKeys().count();
  }

  @Override
  public CloseableIterator<T> iterator() {
    return CloseableIterator.adapterForIterator(streamKeys().map(this::decodeElement).iterator());
  }

  private Stream<Bytes> streamKeys() {
    if (headKey == null) {
      return Stream.empty();
    }
    PrefixIterator scan = new PrefixIterator(table, headKey, group.length(), ITERATION_BATCH_ROWS);
    return Stream.iterate(scan, PrefixIterator::advance, same -> same).map(PrefixIterator::getKey);
  }

  private void invalidateScanIfRead(Bytes key) {
    if (headScan != null && headScan.hasReadPast(key)) {
      headScan = null;
    }
  }

  private void advanceHead(PrefixIterator scan) {
    if (scan.advance()) {
      headScan = scan;
      setHead(scan.getKey());
    } else {
      headScan = null;
      headKey = null;
      head = null;
    }
  }

  private void setHead(Bytes key) {
    headKey = key;
    head = decodeElement(key);
  }

  private Bytes encodeKey(T element) {
    keyBuffer.clear();
    keyBuffer.put(group);
    codec.write(element, keyBuffer);
    return keyBuffer;
  }

  private T decodeElement(Bytes key) {
    return codec.read(new Bytes(key.array(), key.start() + group.length(), key.end()));
  }
}
