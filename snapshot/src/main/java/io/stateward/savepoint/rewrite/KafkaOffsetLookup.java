package io.stateward.savepoint.rewrite;

import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.Set;

/// Queries the offsets of one Kafka cluster. Each map is keyed by partition number.
///
/// `io.stateward.kafka.AdminOffsetLookup` implements it with Kafka's admin client.
public interface KafkaOffsetLookup {
  /// The offsets that a consumer can seek to, both inclusive.
  record OffsetRange(long logStartOffset, long highWatermark) {}

  int getPartitionCount(String topic) throws IOException;

  Map<Integer, OffsetRange> getOffsetRanges(String topic, Set<Integer> partitions)
      throws IOException;

  /// The offset of the next record that a consumer will see, at its isolation level.
  Map<Integer, Long> getLatestOffsets(String topic, Set<Integer> partitions) throws IOException;

  /// The offset of the first record whose timestamp is `time` or later. A partition without such a
  /// record is absent from the result.
  Map<Integer, Long> findOffsets(String topic, Set<Integer> partitions, Instant time)
      throws IOException;
}
