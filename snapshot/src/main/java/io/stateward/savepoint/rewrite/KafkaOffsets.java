package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.rewrite.KafkaOffsetLookup.OffsetRange;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/// The offsets to store for one [KafkaPosition].
///
/// A reader keeps a split's offset unchanged, in every snapshot, until it emits a record of that
/// partition. A stored marker is therefore evaluated again at each restore. For the latest offset
/// that skips whatever was produced in between, so it is resolved to a number here. The marker for
/// the earliest offset skips nothing, and unlike a number it stays valid under retention.
///
/// @param partitionCount of the topic on the broker, or 0 if no broker was queried
record KafkaOffsets(SortedMap<Integer, Long> byPartition, int partitionCount)
    implements Serializable {

  static KafkaOffsets resolveOffsets(
      String topic,
      Set<Integer> partitions,
      KafkaPosition position,
      @Nullable KafkaOffsetLookup lookup) {
    try {
      int partitionCount = lookup == null ? 0 : getPartitionCount(topic, partitions, lookup);
      IntToLongFunction offsets =
          switch (position) {
            case KafkaPosition.Earliest _ -> _ -> KafkaPosition.EARLIEST_MARKER;
            case KafkaPosition.Offset(long offset) -> {
              if (lookup != null) {
                checkRanges(topic, offset, lookup.getOffsetRanges(topic, partitions));
              }
              yield _ -> offset;
            }
            case KafkaPosition.Latest _, KafkaPosition.Timestamp _ ->
                queryOffsets(topic, partitions, position, lookup);
          };
      SortedMap<Integer, Long> byPartition = new TreeMap<>();
      partitions.forEach(partition -> byPartition.put(partition, offsets.applyAsLong(partition)));
      return new KafkaOffsets(byPartition, partitionCount);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int getPartitionCount(
      String topic, Set<Integer> partitions, KafkaOffsetLookup lookup) throws IOException {
    int partitionCount = lookup.getPartitionCount(topic);
    for (int partition : partitions) {
      if (partition >= partitionCount) {
        throw new IOException(
            "The snapshot contains %s:%s, but the topic has %s partition(s) on the broker."
                .formatted(topic, partition, partitionCount));
      }
    }
    return partitionCount;
  }

  /// A consumer replaces an offset that is out of range according to `auto.offset.reset`.
  private static void checkRanges(String topic, long offset, Map<Integer, OffsetRange> ranges) {
    new TreeMap<>(ranges)
        .forEach((partition, range) -> {
          if (offset < range.logStartOffset() || offset > range.highWatermark()) {
            throw new SelectionException(
                "Offset %s is out of range for %s:%s, whose offsets are %s to %s."
                    .formatted(
                        offset, topic, partition, range.logStartOffset(), range.highWatermark()));
          }
        });
  }

  private static IntToLongFunction queryOffsets(
      String topic,
      Set<Integer> partitions,
      KafkaPosition position,
      @Nullable KafkaOffsetLookup lookup)
      throws IOException {
    if (lookup == null) {
      throw new SelectionException(
          "The offset '%s' of %s is resolved by the broker, and Edits.kafkaLookup is not set."
              .formatted(position.toText(), topic));
    }
    // The fallback is queried first, so that it cannot skip a record produced between the queries.
    Map<Integer, Long> offsets = new HashMap<>(lookup.getLatestOffsets(topic, partitions));
    if (position instanceof KafkaPosition.Timestamp(Instant time)) {
      offsets.putAll(lookup.findOffsets(topic, partitions, time));
    }
    return partition -> {
      long offset = offsets.getOrDefault(partition, -1L);
      if (offset < 0) {
        throw new UncheckedIOException(
            new IOException("The broker returned no offset for " + topic + ":" + partition + "."));
      }
      return offset;
    };
  }
}
