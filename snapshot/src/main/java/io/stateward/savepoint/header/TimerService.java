package io.stateward.savepoint.header;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.type.SerializerSnapshotReader;
import io.stateward.savepoint.type.StoredType;
import java.util.List;
import java.util.stream.Stream;

/// The header of one timer service in a key group of raw keyed state, where the RocksDB backend
/// stores heap timers. It is followed by the count of event-time timers, those timers (key,
/// namespace, timestamp), and the same for processing time.
@Internal
public record TimerService(SerializerSnapshot key, State eventTime, State processingTime) {
  private static final int MAGIC = 0xf1cd859f;
  private static final int VERSION = 2;

  /// Whether the key group at the position of `in` contains timers. Does not advance `in`.
  public static boolean hasTimerHeader(ByteReader in) {
    if (in.remaining() < 12) {
      return false;
    }
    long start = in.mark();
    boolean timers = in.readInt() == MAGIC;
    in.rewind(start);
    in.releaseMark(start);
    return timers;
  }

  /// Reads the magic number and version of a key group, and returns its timer service count.
  public static int readServiceCount(ByteReader in) {
    if (in.readInt() != MAGIC || in.readInt() != VERSION) {
      throw in.newCorruptionException(
          "invalid timer header: expected magic number 0x%08x and version %d"
              .formatted(MAGIC, VERSION));
    }
    return in.readCount(10);
  }

  public static TimerService read(ByteReader in) {
    String name = in.readUtf();
    List<SerializerSnapshot> parts =
        SerializerSnapshotReader.readHeader(
            in,
            SerializerSnapshotReader.UNKNOWN_END,
            snapshots ->
                List.of(
                    snapshots.readSnapshotWithoutEnvelope(),
                    snapshots.readSnapshotWithoutEnvelope()));
    SerializerSnapshot key = parts.getFirst();
    var type = new StoredType.Timer(key.type(), parts.getLast().type());
    SerializerSnapshot serializer = CompositeSnapshots.createTimerSnapshot(key, parts.getLast());
    return new TimerService(
        key,
        State.raw("_timer_state/event_" + name, type).withValueSerializer(serializer),
        State.raw("_timer_state/processing_" + name, type).withValueSerializer(serializer));
  }

  /// Creates the header that Flink would write for the timers of `services` as managed keyed state.
  public static StateHeader createStateHeader(List<TimerService> services) {
    List<State> states =
        services.stream()
            .flatMap(service -> Stream.of(service.eventTime, service.processingTime))
            .toList();
    return new StateHeader(
        HeaderReader.CURRENT_VERSION,
        false,
        CompositeSnapshots.wrapInEnvelope(services.getFirst().key),
        states,
        false);
  }
}
