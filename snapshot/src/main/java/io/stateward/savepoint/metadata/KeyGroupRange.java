package io.stateward.savepoint.metadata;

import java.io.Serializable;

/// The key groups from `start` up to, but not including, `end`.
public record KeyGroupRange(int start, int end) implements Serializable {
  /// Flink's upper bound on the max parallelism, which is the key group count.
  public static final int MAX_KEY_GROUP_COUNT = 1 << 15;

  public static final KeyGroupRange ALL = new KeyGroupRange(0, MAX_KEY_GROUP_COUNT);

  public static KeyGroupRange of(int keyGroup) {
    return new KeyGroupRange(keyGroup, keyGroup + 1);
  }

  /// Returns the key groups that Flink assigns to the subtask with `index`.
  public static KeyGroupRange ofSubtask(int index, int parallelism, int maxParallelism) {
    return new KeyGroupRange(
        Math.ceilDiv(index * maxParallelism, parallelism),
        Math.ceilDiv((index + 1) * maxParallelism, parallelism));
  }

  public int size() {
    return end - start;
  }

  public KeyGroupRange intersect(KeyGroupRange other) {
    int from = Math.max(start, other.start);
    return new KeyGroupRange(from, Math.max(from, Math.min(end, other.end)));
  }
}
