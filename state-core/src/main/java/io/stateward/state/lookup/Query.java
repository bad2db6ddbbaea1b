package io.stateward.state.lookup;

import io.stateward.state.Bytes;
import io.stateward.state.memory.KeyHasher;
import org.jspecify.annotations.Nullable;

/// The current read of one table, which its [RunCursor]s share: one key, or the keys of one group
/// from a lower bound.
final class Query {
  Bytes from = new Bytes();

  /// Null if the table's groups cannot be found in its keys. Its files then have no group filters.
  @Nullable GroupLengthReaders groupLengthReaders;

  /// The number of files in which the cursors have found an entry.
  int matchingFileCount;

  private Bytes group = new Bytes();
  private boolean exact;
  private long groupHash;
  private long keyHash;
  private boolean hasKeyHash;

  void selectKey(Bytes key, int groupLength) {
    selectGroup(key, groupLength);
    exact = true;
  }

  void selectGroup(Bytes lowerBound, int groupLength) {
    from = lowerBound;
    group = lowerBound.prefix(groupLength);
    exact = false;
    groupHash = groupLengthReaders == null ? 0 : KeyHasher.of(0, group);
    hasKeyHash = false;
    matchingFileCount = 0;
  }

  boolean isExact() {
    return exact;
  }

  long getGroupHash() {
    return groupHash;
  }

  /// Map keys can be long, so this is computed only once a file passes its group filter.
  long getKeyHash() {
    if (!hasKeyHash) {
      keyHash = KeyHasher.of(0, from);
      hasKeyHash = true;
    }
    return keyHash;
  }

  /// Returns whether `key`, which must be at least [#from], is selected.
  boolean matches(Bytes key) {
    return exact ? key.compareUnsigned(from) == 0 : key.startsWith(group);
  }

  /// Returns whether a selected key can be in `[start, end)`.
  boolean overlaps(Bytes start, Bytes end) {
    return end.compareUnsigned(from) > 0 && (start.compareUnsigned(from) <= 0 || matches(start));
  }
}
