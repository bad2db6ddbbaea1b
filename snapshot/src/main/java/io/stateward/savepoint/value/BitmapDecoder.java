package io.stateward.savepoint.value;

import io.stateward.savepoint.value.ValueSink.Container;

/// Decodes a `BITMAP`, in RoaringBitmap's portable format, to its members as unsigned numbers.
///
/// Members with the same upper 16 bits form a container, stored as runs, a sorted array or a
/// 65,536-bit set.
final class BitmapDecoder {
  private static final int COOKIE_WITHOUT_RUNS = 12346;
  private static final int COOKIE_WITH_RUNS = 12347;
  private static final int MAX_ARRAY_CARDINALITY = 4096;

  /// Limits the decoded size: run-length encoding stores billions of members in little space.
  private static final int MAX_MEMBERS = 4_000_000;

  private BitmapDecoder() {}

  static void decode(BoundedByteRange bitmap, ValueSink sink) {
    if (ValueSink.DISCARD.equals(sink)) {
      return;
    }
    boolean hasRuns = bitmap.getUnsigned(0, 2) == COOKIE_WITH_RUNS;
    if (!hasRuns && bitmap.getUnsigned(0, 4) != COOKIE_WITHOUT_RUNS) {
      throw bitmap.newCorruptionException(
          "invalid RoaringBitmap cookie: expected "
              + COOKIE_WITHOUT_RUNS
              + " or "
              + COOKIE_WITH_RUNS);
    }
    long containerCount = hasRuns ? bitmap.getUnsigned(2, 2) + 1 : bitmap.getUnsigned(4, 4);
    long headerOffset = hasRuns ? 4 + Math.ceilDiv(containerCount, 8) : 8;
    boolean hasOffsets = !hasRuns || containerCount >= 4;
    BoundedByteRange data = bitmap.sliceFrom(headerOffset + containerCount * (hasOffsets ? 8 : 4));
    long total = 0;
    sink.beginContainer(Container.LIST);
    for (int containerIndex = 0; containerIndex < containerCount; containerIndex++) {
      long base = bitmap.getUnsigned(headerOffset + 4L * containerIndex, 2) << 16;
      long cardinality = bitmap.getUnsigned(headerOffset + 4L * containerIndex + 2, 2) + 1;
      total += cardinality;
      if (total > MAX_MEMBERS) {
        throw new UndecodableException("BITMAP", "cardinality exceeds the limit of " + MAX_MEMBERS);
      }
      data =
          data.sliceFrom(
              hasRuns && bitmap.isBitSet(4, containerIndex)
                  ? decodeRunContainer(data, base, cardinality, sink)
                  : decodeArrayOrBitSetContainer(data, base, cardinality, sink));
    }
    sink.endContainer(Container.LIST);
  }

  private static long decodeRunContainer(
      BoundedByteRange data, long base, long cardinality, ValueSink sink) {
    long end = 2 + 4 * data.getUnsigned(0, 2);
    long remainingCount = cardinality;
    for (long run = 2; run < end; run += 4) {
      long first = base + data.getUnsigned(run, 2);
      long length = data.getUnsigned(run + 2, 2) + 1;
      remainingCount -= length;
      if (remainingCount < 0) {
        throw data.newCorruptionException(
            "bitmap runs exceed the container's cardinality of " + cardinality);
      }
      for (long i = 0; i < length; i++) {
        sink.writeLong(first + i);
      }
    }
    return end;
  }

  private static long decodeArrayOrBitSetContainer(
      BoundedByteRange data, long base, long cardinality, ValueSink sink) {
    if (cardinality <= MAX_ARRAY_CARDINALITY) {
      for (long i = 0; i < cardinality; i++) {
        sink.writeLong(base + data.getUnsigned(2 * i, 2));
      }
      return 2 * cardinality;
    }
    for (int bit = 0; bit < 1 << 16; bit++) {
      if (data.isBitSet(0, bit)) {
        sink.writeLong(base + bit);
      }
    }
    return (1 << 16) / 8;
  }
}
