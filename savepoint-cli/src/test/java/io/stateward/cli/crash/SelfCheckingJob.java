package io.stateward.cli.crash;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/// A job that validates its own state. It distributes an effectively unbounded sequence round-robin
/// over its keys, so each number determines the expected state of its key. A lost, duplicated or
/// undeleted entry fails the job without a restart.
///
/// With any argument, each attempt fails after its third checkpoint.
public final class SelfCheckingJob {
  private static final long KEY_COUNT = 4_000;

  private SelfCheckingJob() {}

  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.fromSequence(0, Long.MAX_VALUE / 2)
        .setParallelism(1)
        .map(SelfCheckingJob::throttleRecord, Types.LONG)
        .setParallelism(1)
        .assignTimestampsAndWatermarks(
            WatermarkStrategy.<Long>forMonotonousTimestamps().withTimestampAssigner((n, _) -> n))
        .setParallelism(1)
        .keyBy(n -> n % KEY_COUNT, Types.LONG)
        .process(new StateCheckFunction(args.length > 0))
        .uid("check")
        .sinkTo(new DiscardingSink<>());
    env.execute("self-checking");
  }

  /// Sleeps 10 ms per 100 records, so that checkpoints are not delayed by backpressure.
  private static long throttleRecord(long n) {
    if (n % 100 == 0) {
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
    return n;
  }

  private static final class StateCheckFunction extends KeyedProcessFunction<Long, Long, Long>
      implements CheckpointListener {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Long> rounds;
    private transient ValueState<Long> lastTimer;
    private transient ListState<Long> sinceFifth;
    private transient MapState<Long, Long> lastThree;

    private final boolean failing;
    private transient int completedCheckpointCount;

    StateCheckFunction(boolean failing) {
      this.failing = failing;
    }

    @Override
    public void notifyCheckpointComplete(long id) {
      completedCheckpointCount++;
    }

    @Override
    public void open(OpenContext context) {
      var withTtl = new ValueStateDescriptor<>("rounds", Types.LONG);
      withTtl.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
      rounds = getRuntimeContext().getState(withTtl);
      lastTimer =
          getRuntimeContext().getState(new ValueStateDescriptor<>("last-timer", Types.LONG));
      sinceFifth =
          getRuntimeContext().getListState(new ListStateDescriptor<>("since-fifth", Types.LONG));
      lastThree =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("last-three", Types.LONG, Types.LONG));
    }

    @Override
    public void processElement(Long n, Context context, Collector<Long> out) throws Exception {
      if (failing && completedCheckpointCount >= 3) {
        throw new IOException("Injected failure");
      }
      long round = n / KEY_COUNT;
      checkEqual(round, Objects.requireNonNullElse(rounds.value(), 0L));
      rounds.update(round + 1);
      sinceFifth.add(round);
      if (round % 5 == 4) {
        checkEqual(createRange(round - 4, round), toList(sinceFifth.get()));
        sinceFifth.clear();
      }
      lastThree.put(round, n);
      lastThree.remove(round - 3);
      checkEqual(createRange(Math.max(0, round - 2), round), toList(lastThree.keys()));
      context.timerService().registerEventTimeTimer(n + 2 * KEY_COUNT);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Long> out) throws IOException {
      checkEqual(
          time - KEY_COUNT,
          Objects.requireNonNullElse(lastTimer.value(), context.getCurrentKey() + KEY_COUNT));
      lastTimer.update(time);
    }

    private static void checkEqual(Object expected, Object actual) {
      if (!expected.equals(actual)) {
        throw new SuppressRestartsException(
            new IllegalStateException("Expected " + expected + " but found " + actual));
      }
    }

    private static List<Long> createRange(long first, long last) {
      return LongStream.rangeClosed(first, last).boxed().toList();
    }

    private static List<Long> toList(Iterable<Long> values) {
      return StreamSupport.stream(values.spliterator(), false).toList();
    }
  }
}
