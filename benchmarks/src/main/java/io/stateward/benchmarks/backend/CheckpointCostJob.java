package io.stateward.benchmarks.backend;

import java.io.IOException;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.util.Collector;

/// The jobs that change little state between frequent checkpoints. Each processes `preloadCount`
/// records at full speed, and then `recordsPerSecond`.
@SuppressWarnings({"serial", "NullAway.Init"}) // open() sets each state.
enum CheckpointCostJob {
  /// Writes 200 bytes of JSON under a new random key.
  COMPRESSIBLE_VALUES(500_000, 100, 200),
  /// Appends to one list, and reads it once a second.
  LONG_LIST(2_000_000, 20, 200),
  /// Puts increasing keys into one map, so that the files of different checkpoints do not overlap.
  INCREASING_KEYS(0, 2000, 50);

  final long preloadCount;
  final int recordsPerSecond;
  final int checkpointIntervalMillis;

  CheckpointCostJob(long preloadCount, int recordsPerSecond, int checkpointIntervalMillis) {
    this.preloadCount = preloadCount;
    this.recordsPerSecond = recordsPerSecond;
    this.checkpointIntervalMillis = checkpointIntervalMillis;
  }

  DataStream<Long> buildPipeline(DataStream<Long> numbers, RunOptions options) {
    return switch (this) {
      case COMPRESSIBLE_VALUES ->
          numbers.keyBy(KeyFormat.UUID::toNumericKey, Types.LONG).flatMap(new JsonWriter());
      case LONG_LIST ->
          numbers
              .keyBy(_ -> 0L, Types.LONG)
              .flatMap(new ListAppender(options.applyScale(preloadCount), recordsPerSecond));
      case INCREASING_KEYS -> numbers.keyBy(_ -> 0L, Types.LONG).flatMap(new MapAppender());
    };
  }

  private static final class JsonWriter extends RichFlatMapFunction<Long, Long> {
    private static final int VALUE_BYTES = 200;

    private transient ValueState<String> value;

    @Override
    public void open(OpenContext context) {
      value = getRuntimeContext().getState(new ValueStateDescriptor<>("orders", Types.STRING));
    }

    @Override
    public void flatMap(Long n, Collector<Long> out) throws IOException {
      out.collect((long) Objects.hashCode(value.value()));
      SplittableRandom random = new SplittableRandom(n);
      StringBuilder json = new StringBuilder();
      while (json.length() < VALUE_BYTES) {
        json.append("{\"accountId\":")
            .append(n)
            .append(",\"stage\":\"DISPATCHED\",\"currency\":\"EUR\",\"totalCents\":")
            .append(random.nextInt(20_000))
            .append("},");
      }
      value.update(json.substring(0, VALUE_BYTES));
    }
  }

  private static final class ListAppender extends RichFlatMapFunction<Long, Long> {
    private final long firstRead;
    private final int readInterval;
    private transient ListState<Long> elements;

    ListAppender(long firstRead, int readInterval) {
      this.firstRead = firstRead;
      this.readInterval = readInterval;
    }

    @Override
    public void open(OpenContext context) {
      elements = getRuntimeContext().getListState(new ListStateDescriptor<>("list", Types.LONG));
    }

    @Override
    public void flatMap(Long n, Collector<Long> out) throws Exception {
      elements.add(n);
      if (n >= firstRead && n % readInterval == 0) {
        long hash = 0;
        for (long element : elements.get()) {
          hash = 31 * hash + element;
        }
        out.collect(hash);
      }
    }
  }

  private static final class MapAppender extends RichFlatMapFunction<Long, Long> {
    private transient MapState<Long, String> entries;

    @Override
    public void open(OpenContext context) {
      entries =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("map", Types.LONG, Types.STRING));
    }

    @Override
    public void flatMap(Long n, Collector<Long> out) throws Exception {
      entries.put(n, KeyFormat.UUID.formatKey(n));
      if (n % 1000 == 0) {
        out.collect((long) entries.get(n / 2).hashCode());
      }
    }
  }
}
