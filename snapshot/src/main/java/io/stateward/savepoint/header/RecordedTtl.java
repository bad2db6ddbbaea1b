package io.stateward.savepoint.header;

import java.io.Serializable;

/// A state's time to live, which only Stateward's backend records.
///
/// @param returnsExpired whether the job reads an expired entry until it is cleaned up
/// @param refreshesOnRead whether reading an entry resets its TTL

public record RecordedTtl(long millis, boolean returnsExpired, boolean refreshesOnRead)
    implements Serializable {
  /// A TTL with Flink's defaults, for a state that does not record one.
  public static RecordedTtl ofMillis(long millis) {
    if (millis <= 0) {
      throw new IllegalArgumentException("A TTL must be at least 1 ms, not " + millis + " ms");
    }
    return new RecordedTtl(millis, false, false);
  }

  /// Whether `lastWrite + millis <= now`, where the sum saturates, as in Flink.
  public boolean isExpired(long lastWrite, long now) {
    long expiry = lastWrite + millis;
    return (expiry < lastWrite ? Long.MAX_VALUE : expiry) <= now;
  }
}
