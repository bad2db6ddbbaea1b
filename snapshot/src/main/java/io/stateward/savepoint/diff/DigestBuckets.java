package io.stateward.savepoint.diff;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/// Hash buckets for the rows of one state, indexed by identity digest. A bucket adds the row
/// digests of the first snapshot and subtracts those of the second, so its sum is zero if they are
/// equal.
final class DigestBuckets {
  /// The partition index of a bucket whose rows are equal in both snapshots.
  static final int SAME = -1;

  /// The heap overhead in bytes of a row in a partition's hash table, excluding its JSON.
  private static final int ROW_OVERHEAD = 280;

  final LongAdder rowsBefore = new LongAdder();
  final LongAdder rowsAfter = new LongAdder();

  /// Two elements for each bucket: its digest sum, and the estimated heap size of its rows.
  private final AtomicLongArray sumsAndSizes;

  private final int[] partitions;

  /// `count` is a power of two.
  DigestBuckets(int count) {
    sumsAndSizes = new AtomicLongArray(2 * count);
    partitions = new int[count];
  }

  void add(boolean isBefore, long identity, long rowDigest, long size) {
    int index = 2 * getBucketIndex(identity);
    sumsAndSizes.getAndAdd(index, isBefore ? rowDigest : -rowDigest);
    if (isBefore) {
      sumsAndSizes.getAndAdd(index + 1, size + ROW_OVERHEAD);
    }
    (isBefore ? rowsBefore : rowsAfter).increment();
  }

  /// Assigns the buckets with a non-zero sum to partitions of about `budget` bytes, with indexes
  /// from `first`, and returns the next unused index.
  int assignPartitions(int first, long budget) {
    Arrays.fill(partitions, SAME);
    int next = first;
    long partitionBytes = budget;
    for (int bucket = 0; bucket < partitions.length; bucket++) {
      if (sumsAndSizes.get(2 * bucket) != 0) {
        if (partitionBytes >= budget) {
          next++;
          partitionBytes = 0;
        }
        partitions[bucket] = next - 1;
        partitionBytes += sumsAndSizes.get(2 * bucket + 1);
      }
    }
    return next;
  }

  int getPartitionIndex(long identity) {
    return partitions[getBucketIndex(identity)];
  }

  private int getBucketIndex(long identity) {
    return (int) identity & (partitions.length - 1);
  }
}
