package io.stateward.savepoint.inspect;

import java.util.stream.LongStream;

/// The distribution of bytes over subtasks or key groups.
///
/// @param bytes by subtask or by key group
@SuppressWarnings("ArrayRecordComponent")
public record Skew(long[] bytes) {
  public long getTotalBytes() {
    return LongStream.of(bytes).sum();
  }

  /// Returns the index of the largest element of `bytes`.
  public int getLargestIndex() {
    int largest = 0;
    for (int i = 1; i < bytes.length; i++) {
      largest = bytes[i] > bytes[largest] ? i : largest;
    }
    return largest;
  }

  /// Returns the ratio of the maximum to the mean; 1 for a uniform distribution or a total of 0.
  public double getMaxToMeanRatio() {
    long total = getTotalBytes();
    return total == 0 ? 1 : (double) bytes[getLargestIndex()] * bytes.length / total;
  }
}
