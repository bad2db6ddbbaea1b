package io.stateward.savepoint.rewrite;

import java.io.Serializable;
import java.time.Instant;

/// The position that an edit requests for Kafka partitions.
sealed interface KafkaPosition extends Serializable {
  long EARLIEST_MARKER = -2;
  long LATEST_MARKER = -1;

  static KafkaPosition of(long offset) {
    if (offset == EARLIEST_MARKER) {
      return new Earliest();
    }
    return offset == LATEST_MARKER ? new Latest() : new Offset(offset);
  }

  /// Formats it for the summary and for errors.
  default String toText() {
    return switch (this) {
      case Offset(long offset) -> Long.toString(offset);
      case Earliest _ -> "earliest";
      case Latest _ -> "latest";
      case Timestamp(Instant time) -> time.toString();
    };
  }

  record Offset(long offset) implements KafkaPosition {}

  record Earliest() implements KafkaPosition {}

  record Latest() implements KafkaPosition {}

  record Timestamp(Instant time) implements KafkaPosition {}
}
