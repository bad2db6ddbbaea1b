package io.stateward.testdata.types;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/// A job whose rows have known ages at [#NOW], and whose state names and keys contain HTML and
/// script markup, to test escaping.
///
/// A job cannot set Flink's TTL clock, so this one stores `TtlValue` wrappers directly. For each
/// `n`:
///
/// | State | Ages in minutes |
/// | --- | --- |
/// | `deduplicate-state` | `n` |
/// | [#MARKUP_TEXT], a list | `n` and `n + 1000` |
/// | `prices`, a map | `n` and 0 |
/// | `sessions`, a list in Kryo | 0 and 0, for `n = 0` only |
public final class KnownTimestampsJob extends KeyedProcessFunction<String, Long, Long> {
  public static final Instant NOW = Instant.parse("2027-01-05T08:00:00Z");

  /// If interpreted as HTML, this text would set the page title or request an image.
  public static final String MARKUP_TEXT =
      "</script><!--<script>document.title='pwned'</script><img src=x onerror=\"document.title='pwned'\">{a|b}%s";

  /// The prefix of every key.
  public static final String KEY_PREFIX = "private-" + MARKUP_TEXT + "\u202e\033[2J";

  private static final long serialVersionUID = 1L;

  private KnownTimestampsJob() {}

  /// Adds the operator, with the uid `aged`, to `numbers`.
  public static void build(DataStream<Long> numbers) {
    numbers
        .keyBy(n -> KEY_PREFIX + n, Types.STRING)
        .process(new KnownTimestampsJob())
        .uid("aged")
        .name(MARKUP_TEXT);
  }

  @Override
  public void processElement(Long n, Context context, Collector<Long> out) throws Exception {
    RuntimeContext states = getRuntimeContext();
    states
        .getState(
            new ValueStateDescriptor<>("deduplicate-state", createTtlSerializer(Types.BOOLEAN)))
        .update(createTtlValue(true, n));
    states
        .getListState(new ListStateDescriptor<>(MARKUP_TEXT, createTtlSerializer(Types.INT)))
        .update(List.of(createTtlValue(1, n), createTtlValue(2, n + 1000)));
    var prices =
        states.getMapState(
            new MapStateDescriptor<>(
                "prices", StringSerializer.INSTANCE, createTtlSerializer(Types.INT)));
    prices.put("old", createTtlValue(1, n));
    prices.put("new", createTtlValue(2, 0));
    if (n == 0) {
      states
          .getListState(
              new ListStateDescriptor<>(
                  "sessions", createTtlSerializer(Types.GENERIC(Object.class))))
          .update(List.of(createTtlValue("a", 0), createTtlValue(new UUID(1, 2), 0)));
    }
  }

  private static <T> TypeSerializer<TtlValue<T>> createTtlSerializer(TypeInformation<T> type) {
    return new TtlSerializer<>(
        LongSerializer.INSTANCE, type.createSerializer(new SerializerConfigImpl()));
  }

  private static <T> TtlValue<T> createTtlValue(T value, long minutes) {
    return new TtlValue<>(value, NOW.minus(Duration.ofMinutes(minutes)).toEpochMilli());
  }
}
