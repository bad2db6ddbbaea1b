package io.stateward.benchmarks.backend;

import java.util.SplittableRandom;

/// The mapping from a key index to a key.
enum KeyFormat {
  /// Short keys with a common prefix.
  NUMBERED,

  /// 36-character keys with no common prefix.
  UUID;

  String formatKey(long number) {
    return switch (this) {
      case NUMBERED -> "user-" + number;
      case UUID -> {
        SplittableRandom random = new SplittableRandom(number);
        yield new java.util.UUID(random.nextLong(), random.nextLong()).toString();
      }
    };
  }

  /// Returns a `BIGINT` key: `number` itself, or for [#UUID] a pseudorandom bijection of it.
  long toNumericKey(long number) {
    return this == NUMBERED ? number : new SplittableRandom(number).nextLong();
  }
}
