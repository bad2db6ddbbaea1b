package io.stateward.savepoint;

import io.stateward.savepoint.format.CanonicalFraming;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.ValueTooLargeException;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.storage.RandomAccessInput;
import java.util.stream.LongStream;

/// Distinguishes the heap backend's layout from the canonical one. Both use the same handle type
/// and header; Flink selects the layout from the job's configured backend.
final class HeapLayoutDetector {
  private HeapLayoutDetector() {}

  /// A heap stream contains every key group, each prefixed with its id. A canonical key group
  /// starts with a state index and a key length, or with the Snappy stream header.
  static boolean isUsedBy(KeyedHandle.KeyGroups handle, RandomAccessInput source) {
    KeyGroupRange range = handle.range();
    if (handle.savepoint()
        || range.size() == 0
        || LongStream.of(handle.offsets().offsets()).anyMatch(offset -> offset == 0)) {
      return false;
    }
    if (range.end() == 1) {
      long start = handle.offsets().getOffset(0);
      return startsWithKeyGroupId(handle, source, 0)
          && !isCanonical(source.openReader(start, source.size() - start));
    }
    int first = Math.max(1, range.start());
    return startsWithKeyGroupId(handle, source, first);
  }

  private static boolean startsWithKeyGroupId(
      KeyedHandle.KeyGroups handle, RandomAccessInput source, int group) {
    return source.openReader(handle.offsets().getOffset(group), 4).readInt() == group;
  }

  /// Whether `in` parses as one canonical key group up to its end. This is needed if key group 0 is
  /// the only one, because it starts with four zero bytes in both layouts.
  private static boolean isCanonical(ByteReader in) {
    try {
      for (int state = in.readUnsignedShort(); state != CanonicalFraming.END_OF_KEY_GROUP; ) {
        int keyLength = in.readCount(1);
        int keyIndex = in.consumeBytes(1);
        if (CanonicalFraming.getKeyGroup(in.array(), keyIndex, 1) != 0) {
          return false;
        }
        boolean indexFollows = CanonicalFraming.isFollowedByIndex(in.array(), keyIndex);
        in.skip(keyLength - 1L);
        in.skip(in.readCount(1));
        state = indexFollows ? in.readUnsignedShort() : state;
      }
      return !in.hasRemaining();
    } catch (DamagedSnapshotException | ValueTooLargeException _) {
      return false;
    }
  }
}
