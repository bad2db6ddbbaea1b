package io.stateward.savepoint.inspect;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.format.ListFraming;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.read.RecordCursor;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.Undecoded;
import io.stateward.savepoint.value.ValueDecoder;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Counts one state's records within one split.
final class StateStatisticsCollector {
  /// Beyond this many keys in one key group, a key's windows are summed only if they are adjacent.
  private static final int MAX_OPEN_KEYS = 100_000;

  final State state;

  private final LargestKeys largest = new LargestKeys();
  private long records;
  private long rows;
  private long bytes;
  private long uncounted;

  private final ValueDecoder decoder;
  private final @Nullable StoredType keyType;
  private final @Nullable StoredType element;
  private final boolean windowed;
  private final boolean oneRecordPerKey;

  // The current key, and the totals of earlier keys that can recur in this key group.
  private final GrowableByteArray key = new GrowableByteArray();
  private final Map<ByteBuffer, long[]> openKeys = new LinkedHashMap<>();
  private int keyGroup;
  private long keyRows;
  private long keyBytes;

  private boolean canDecodeKeys = true;
  private boolean canDecodeElements = true;

  StateStatisticsCollector(State state, ValueDecoder decoder) {
    this.state = state;
    this.decoder = decoder;
    keyType = state.kind() == StateKind.TIMERS ? null : state.keyType();
    element =
        state.kind() == StateKind.LIST && state.type() instanceof StoredType.Sequence list
            ? list.element()
            : null;
    windowed = state.namespaceType() != Scalar.VOID_NAMESPACE;
    oneRecordPerKey = !windowed && state.kind() != StateKind.MAP;
  }

  /// Counts the cursor's record, and returns its size.
  long add(RecordCursor record) {
    long size = record.keyLength() + record.valueLength();
    long count = 1;
    if (element != null) {
      count = countElements(element, record.value());
    } else if (state.kind() == StateKind.BROADCAST) {
      count = record.value().readCount(0);
    }
    records++;
    rows += count;
    bytes += size;
    if (keyType != null && (!oneRecordPerKey || largest.exceedsThreshold(size))) {
      addToKey(keyType, record, count, size);
    }
    return size;
  }

  /// The serializable totals of one collector, to be merged into another for the state `identity`.
  record Counts(
      String identity,
      long records,
      long rows,
      long bytes,
      long uncounted,
      List<LargestKeys.Entry> largest)
      implements Serializable {}

  Counts finish() {
    finishKey();
    finishKeyGroup();
    return new Counts(state.identity(), records, rows, bytes, uncounted, largest.entries());
  }

  void addAll(Counts other) {
    records += other.records;
    rows += other.rows;
    bytes += other.bytes;
    uncounted += other.uncounted;
    other.largest.forEach(largest::offer);
  }

  StateStatistics toStatistics(boolean read) {
    List<StateStatistics.Key> keys = new ArrayList<>();
    for (LargestKeys.Entry entry : largest.entries()) {
      keys.add(
          new StateStatistics.Key(decodeKey(entry), entry.keyGroup(), entry.rows(), entry.bytes()));
    }
    return new StateStatistics(state, read, rows, records, bytes, uncounted, List.copyOf(keys));
  }

  private @Nullable Object decodeKey(LargestKeys.Entry entry) {
    StoredType type = requireNonNull(keyType);
    try {
      return decoder.read(type, ByteReader.of(state.name(), entry.keyBytes()));
    } catch (UndecodableException | DamagedSnapshotException _) {
      return Undecoded.of(type.typeName(), entry.keyBytes(), 0, entry.keyBytes().length);
    }
  }

  private long countElements(StoredType type, ByteReader in) {
    long count = 0;
    try {
      while (canDecodeElements && in.hasRemaining()) {
        ListFraming.skipSeparator(in, count);
        decoder.skip(type, in);
        count++;
      }
    } catch (UndecodableException _) {
      canDecodeElements = false;
    }
    uncounted += canDecodeElements ? 0 : 1;
    return canDecodeElements ? count : 1;
  }

  private void addToKey(StoredType type, RecordCursor record, long count, long size) {
    ByteReader in = record.key();
    byte[] array = in.array();
    int from = in.indexOf(in.offset());
    // Serialized keys are prefix-free, so a byte comparison avoids parsing.
    if (keyBytes == 0
        || keyGroup != record.keyGroup()
        || record.keyLength() < key.length()
        || !key.contentEquals(array, from, key.length())) {
      finishKey();
      if (keyGroup != record.keyGroup()) {
        finishKeyGroup();
        keyGroup = record.keyGroup();
      }
      key.set(array, from, measureKeyLength(type, in));
    }
    keyRows += count;
    keyBytes += size;
  }

  private int measureKeyLength(StoredType type, ByteReader in) {
    long length = in.remaining();
    try {
      if (canDecodeKeys) {
        decoder.skip(type, in);
        length -= in.remaining();
      }
    } catch (UndecodableException _) {
      canDecodeKeys = false;
    }
    return (int) length;
  }

  /// Completes the current key. The heap backend stores a key's windows in arbitrary order, so they
  /// are summed until the end of the key group.
  private void finishKey() {
    if (keyBytes == 0) {
      return;
    }
    long[] sums = null;
    if (windowed) {
      ByteBuffer stored = ByteBuffer.wrap(key.toByteArray());
      sums =
          openKeys.size() < MAX_OPEN_KEYS
              ? openKeys.computeIfAbsent(stored, _ -> new long[2])
              : openKeys.get(stored);
    }
    if (sums != null) {
      sums[0] += keyRows;
      sums[1] += keyBytes;
    } else if (largest.exceedsThreshold(keyBytes)) {
      offerKey(key.toByteArray(), keyRows, keyBytes);
    }
    keyRows = 0;
    keyBytes = 0;
  }

  @SuppressWarnings("ByteBufferBackingArray") // Each wraps a whole array.
  private void finishKeyGroup() {
    openKeys.forEach((stored, sums) -> {
      if (largest.exceedsThreshold(sums[1])) {
        offerKey(stored.array(), sums[0], sums[1]);
      }
    });
    openKeys.clear();
  }

  private void offerKey(byte[] stored, long count, long size) {
    largest.offer(new LargestKeys.Entry(stored, keyGroup, count, size));
  }
}
