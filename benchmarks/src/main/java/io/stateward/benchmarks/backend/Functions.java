package io.stateward.benchmarks.backend;

import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.util.Collector;

/// The stateful functions of the workloads.
@SuppressWarnings({"serial", "NullAway.Init"}) // open() sets each state.
final class Functions {
  private Functions() {}

  static <D extends StateDescriptor<?, ?>> D withTtl(D descriptor, Duration ttl) {
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(ttl).build());
    return descriptor;
  }

  private static MapState<Long, Long> createMapState(RuntimeContext context) {
    return context.getMapState(new MapStateDescriptor<>("entries", Types.LONG, Types.LONG));
  }

  static final class Sum extends RichFlatMapFunction<Tuple2<String, Long>, Long> {
    private transient ValueState<Long> sum;

    @Override
    public void open(OpenContext context) {
      sum =
          getRuntimeContext()
              .getState(
                  withTtl(new ValueStateDescriptor<>("sum", Types.LONG), Duration.ofHours(1)));
    }

    @Override
    public void flatMap(Tuple2<String, Long> event, Collector<Long> out) throws IOException {
      long total = Objects.requireNonNullElse(sum.value(), 0L) + event.f1;
      sum.update(total);
      out.collect(total);
    }
  }

  static final class MapSum extends RichFlatMapFunction<Tuple2<String, Long>, Long> {
    private transient MapState<Long, Long> entries;

    @Override
    public void open(OpenContext context) {
      entries = createMapState(getRuntimeContext());
    }

    @Override
    public void flatMap(Tuple2<String, Long> event, Collector<Long> out) throws Exception {
      entries.put(new SplittableRandom(event.f1).nextLong(16), event.f1);
      long total = 0;
      for (Map.Entry<Long, Long> entry : entries.entries()) {
        total = 31 * total + entry.getKey() + entry.getValue();
      }
      out.collect(total);
    }
  }

  static final class ListSum extends RichFlatMapFunction<Tuple2<String, Long>, Long> {
    private transient ListState<Long> elements;

    @Override
    public void open(OpenContext context) {
      elements =
          getRuntimeContext().getListState(new ListStateDescriptor<>("elements", Types.LONG));
    }

    @Override
    public void flatMap(Tuple2<String, Long> event, Collector<Long> out) throws Exception {
      elements.add(event.f1);
      if (new SplittableRandom(event.f1).nextInt(50) == 0) {
        elements.get().forEach(out::collect);
        elements.clear();
      }
    }
  }

  static final class ByteArrayUpdate extends RichFlatMapFunction<Tuple2<String, Long>, Long> {
    private final int length;
    private transient ValueState<byte[]> value;

    ByteArrayUpdate(int length) {
      this.length = length;
    }

    @Override
    public void open(OpenContext context) {
      value = getRuntimeContext().getState(new ValueStateDescriptor<>("value", byte[].class));
    }

    @Override
    public void flatMap(Tuple2<String, Long> event, Collector<Long> out) throws IOException {
      byte[] bytes = value.value();
      if (bytes == null) {
        bytes = new byte[length];
        new SplittableRandom(event.f1).nextBytes(bytes);
      }
      bytes[(int) (event.f1 % (length - 3))]++;
      value.update(bytes);
      out.collect((long) bytes[(int) (event.f1 % (length - 5))]);
    }
  }

  static final class HugeMap extends RichFlatMapFunction<Tuple2<String, Long>, Long> {
    private final long entryCount;
    private transient MapState<Long, Long> entries;

    HugeMap(long entryCount) {
      this.entryCount = entryCount;
    }

    @Override
    public void open(OpenContext context) {
      entries = createMapState(getRuntimeContext());
    }

    @Override
    public void flatMap(Tuple2<String, Long> event, Collector<Long> out) throws Exception {
      entries.put(new SplittableRandom(event.f1).nextLong(), event.f1);
      if ((event.f1 + 1) % entryCount == 0) {
        long total = 0;
        for (Map.Entry<Long, Long> entry : entries.entries()) {
          total += entry.getKey() * entry.getValue();
        }
        entries.clear();
        out.collect(entries.isEmpty() ? total : 0);
      }
    }
  }

  /// The heap backend's maps are unordered, so the result does not depend on which entry is first.
  static final class MapQueue extends RichFlatMapFunction<Tuple2<String, Long>, Long> {
    private final long depth;
    private transient MapState<Long, Long> entries;

    MapQueue(long depth) {
      this.depth = depth;
    }

    @Override
    public void open(OpenContext context) {
      entries = createMapState(getRuntimeContext());
    }

    @Override
    public void flatMap(Tuple2<String, Long> event, Collector<Long> out) throws Exception {
      entries.put(event.f1, event.f1 + 1);
      if (event.f1 >= depth) {
        Iterator<Map.Entry<Long, Long>> iterator = entries.iterator();
        Map.Entry<Long, Long> first = iterator.next();
        out.collect(first.getValue() - first.getKey());
        iterator.remove();
      }
    }
  }

  /// Sums the results into the job's accumulator.
  static final class Checksum extends RichFlatMapFunction<Long, Long> {
    static final String NAME = "checksum";

    private final LongCounter sum = new LongCounter();

    @Override
    public void open(OpenContext context) {
      getRuntimeContext().addAccumulator(NAME, sum);
    }

    @Override
    public void flatMap(Long result, Collector<Long> out) {
      sum.add(result.longValue());
    }
  }
}
