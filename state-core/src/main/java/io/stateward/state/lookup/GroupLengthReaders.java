package io.stateward.state.lookup;

import io.stateward.state.Bytes;
import java.util.function.ToIntFunction;

/// Finds the group in the stored keys of a sorted table.
@FunctionalInterface
public interface GroupLengthReaders {
  /// Creates, for use on another thread, a function that returns the length of a key's group. The
  /// function must not consume the key.
  ToIntFunction<Bytes> createReader();
}
