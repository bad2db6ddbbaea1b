package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.ByteReader;
import java.io.IOException;

/// Consumes keyed records: the remaining bytes of `key`, which has no key-group prefix, and of
/// `value`.
interface RecordSink {
  /// Consumes one record.
  ///
  /// @param state the index of the record's state in the new header
  void add(int keyGroup, int state, ByteReader key, ByteReader value) throws IOException;

  /// Consumes a record whose key is known to differ from the others of its sorted run.
  default void addUnique(int keyGroup, int state, ByteReader key, ByteReader value)
      throws IOException {
    add(keyGroup, state, key, value);
  }
}
