package io.stateward.savepoint.metadata;

import java.io.Serializable;

/// The stream offsets of consecutive key groups, starting with key group `first`.
@SuppressWarnings("ArrayRecordComponent")
public record KeyGroupOffsets(int firstKeyGroup, long[] offsets) implements Serializable {
  public KeyGroupRange range() {
    return new KeyGroupRange(firstKeyGroup, firstKeyGroup + offsets.length);
  }

  public long getOffset(int keyGroup) {
    return offsets[keyGroup - firstKeyGroup];
  }
}
