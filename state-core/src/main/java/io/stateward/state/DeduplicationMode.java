package io.stateward.state;

import java.time.Duration;

/// When a key expires in keep-first deduplication.
public enum DeduplicationMode {
  /// One TTL after the key's first record, regardless of later duplicates, as in Flink SQL.
  FIXED,

  /// One TTL after the key's latest record: each duplicate resets the TTL.
  SLIDING;

  /// The TTL of a "seen" marker that the first record writes and each duplicate reads.
  public Ttl markerTtl(Duration timeToLive) {
    Ttl ttl = Ttl.of(timeToLive);
    return this == SLIDING ? ttl.refreshedOnRead() : ttl;
  }
}
