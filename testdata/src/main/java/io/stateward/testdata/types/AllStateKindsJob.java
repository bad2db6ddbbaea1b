package io.stateward.testdata.types;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.Collector;

/// A job that stores every kind of state and every [SerializerTestCase], with its expected rows.
public final class AllStateKindsJob {
  public static final int KEY_COUNT = 3;

  /// The uid of the only operator whose values cannot be decoded without the job's classes.
  public static final String OPAQUE_UID = "opaque";

  /// The placeholder in [#getExpectedRows()] for `lastWrite`, which depends on the system clock.
  public static final String TIMESTAMP_PLACEHOLDER = "some time";

  private static final long YEAR_2100_MILLIS = 4_102_444_800_000L;
  private static final TypeInformation<Tuple2<Long, Long>> SUM_AND_COUNT =
      Types.TUPLE(Types.LONG, Types.LONG);

  private AllStateKindsJob() {}

  /// Adds the operators to `numbers`, a stream of the integers from 0 until [#KEY_COUNT].
  public static void build(DataStream<Long> numbers) {
    numbers
        .keyBy(n -> "user-" + n, Types.STRING)
        .process(new KeyedStateKindsFunction())
        .uid("kinds");
    numbers.keyBy(n -> n, Types.LONG).process(new SerializerCasesFunction(false)).uid("types");
    numbers
        .keyBy(n -> n, Types.LONG)
        .process(new SerializerCasesFunction(true))
        .uid(OPAQUE_UID)
        .setMaxParallelism(300);
    numbers
        .keyBy(n -> Tuple2.of("t", n), Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG))
        .window(TumblingEventTimeWindows.of(Duration.ofMinutes(1)))
        .reduce(Long::sum)
        .uid("windows");
    numbers.process(new OperatorStateFunction()).uid("unkeyed");
  }

  /// Returns the expected output lines of `dump`, without the operator id.
  public static List<String> getExpectedRows() {
    List<String> rows = new ArrayList<>();
    String ttl = ",'lastWrite':'" + TIMESTAMP_PLACEHOLDER + "'";
    for (long n = 0; n < KEY_COUNT; n++) {
      String key = "'key':'user-" + n + "',";
      for (String suffix : List.of("", "-ttl")) {
        String ttlField = suffix.isEmpty() ? "" : ttl;
        rows.add(formatRow("kinds", "value" + suffix, key + "'value':" + n + ttlField));
        rows.add(formatRow("kinds", "list" + suffix, key + "'index':0,'value':'a,b'" + ttlField));
        rows.add(formatRow("kinds", "list" + suffix, key + "'index':1,'value':','" + ttlField));
        rows.add(
            formatRow("kinds", "map" + suffix, key + "'mapKey':'apple','value':'red'" + ttlField));
        rows.add(
            formatRow("kinds", "map" + suffix, key + "'mapKey':'pear','value':null" + ttlField));
        rows.add(formatRow("kinds", "reducing" + suffix, key + "'value':" + (n + 10) + ttlField));
        rows.add(
            formatRow("kinds", "aggregating" + suffix, key + "'value':[" + n + ",1]" + ttlField));
      }
      rows.add(formatRow("kinds", "_timer_state/event_user-timers", key + "'value':" + (n - 1)));
      rows.add(formatRow("kinds", "_timer_state/event_user-timers", key + "'value':1000"));
      rows.add(
          formatRow(
              "kinds", "_timer_state/processing_user-timers", key + "'value':" + YEAR_2100_MILLIS));
      String window = "'key':['t'," + n + "],'namespace':{'start':0,'end':60000},";
      rows.add(formatRow("windows", "window-contents", window + "'value':" + n));
      rows.add(formatRow("windows", "_timer_state/event_window-timers", window + "'value':59999"));
      for (boolean opaque : List.of(false, true)) {
        for (SerializerTestCase<?> testCase : createTestCases(opaque)) {
          String fields = "'key':" + n + ",'value':" + testCase.json();
          rows.add(formatRow(opaque ? OPAQUE_UID : "types", testCase.name(), fields));
        }
      }
    }
    for (int subtask = 0; subtask < 2; subtask++) {
      String subtaskField = "'subtask':" + subtask + ",";
      rows.add(formatRow("unkeyed", "split-list", subtaskField + "'index':0,'value':" + subtask));
      rows.add(formatRow("unkeyed", "split-list", subtaskField + "'index':1,'value':-1"));
      rows.add(
          formatRow(
              "unkeyed", "union-list", subtaskField + "'index':0,'value':'u" + subtask + "'"));
      rows.add(formatRow("unkeyed", "rules", subtaskField + "'mapKey':'limit','value':9"));
    }
    String partition = "'topic':'orders','partition':3,'stoppingOffset':null,'offset':";
    rows.add(
        formatRow(
            "source",
            "SourceReaderState",
            "'subtask':0,'index':0,'value':{" + partition + KEY_COUNT + "}"));
    rows.add(formatRow("source", "_coordinator", "'value':[{" + partition + "0,'assigned':true}]"));
    return rows;
  }

  private static String formatRow(String uid, String state, String fields) {
    return ("{'uid':'" + uid + "','state':'" + state + "'," + fields + "}").replace('\'', '"');
  }

  private static List<SerializerTestCase<?>> createTestCases(boolean opaque) {
    return opaque
        ? SerializerTestCases.createOpaqueCases()
        : SerializerTestCases.createSelfDescribingCases();
  }

  private static final class KeyedStateKindsFunction
      extends KeyedProcessFunction<String, Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(
        Long n, KeyedProcessFunction<String, Long, Long>.Context context, Collector<Long> out)
        throws Exception {
      RuntimeContext states = getRuntimeContext();
      for (String suffix : List.of("", "-ttl")) {
        states
            .getState(enableTtlIfSuffixed(new ValueStateDescriptor<>("value" + suffix, Types.LONG)))
            .update(n);
        var list =
            states.getListState(
                enableTtlIfSuffixed(new ListStateDescriptor<>("list" + suffix, Types.STRING)));
        list.add("a,b");
        list.add(",");
        var map =
            states.getMapState(
                enableTtlIfSuffixed(
                    new MapStateDescriptor<>("map" + suffix, Types.STRING, Types.STRING)));
        map.put("apple", "red");
        map.put("pear", null);
        var reducing =
            states.getReducingState(
                enableTtlIfSuffixed(
                    new ReducingStateDescriptor<>("reducing" + suffix, Long::sum, Types.LONG)));
        reducing.add(n);
        reducing.add(10L);
        states
            .getAggregatingState(
                enableTtlIfSuffixed(
                    new AggregatingStateDescriptor<>(
                        "aggregating" + suffix, new MeanAggregate(), SUM_AND_COUNT)))
            .add(n);
      }
      context.timerService().registerEventTimeTimer(n - 1);
      context.timerService().registerEventTimeTimer(1000);
      context.timerService().registerProcessingTimeTimer(YEAR_2100_MILLIS);
    }

    private static <D extends StateDescriptor<?, ?>> D enableTtlIfSuffixed(D descriptor) {
      if (descriptor.getName().endsWith("-ttl")) {
        descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
      }
      return descriptor;
    }
  }

  private static final class MeanAggregate
      implements AggregateFunction<Long, Tuple2<Long, Long>, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public Tuple2<Long, Long> createAccumulator() {
      return Tuple2.of(0L, 0L);
    }

    @Override
    public Tuple2<Long, Long> add(Long value, Tuple2<Long, Long> sum) {
      return merge(sum, Tuple2.of(value, 1L));
    }

    @Override
    public Long getResult(Tuple2<Long, Long> sum) {
      return sum.f0 / sum.f1;
    }

    @Override
    public Tuple2<Long, Long> merge(Tuple2<Long, Long> a, Tuple2<Long, Long> b) {
      return Tuple2.of(a.f0 + b.f0, a.f1 + b.f1);
    }
  }

  private static final class SerializerCasesFunction
      extends KeyedProcessFunction<Long, Long, Long> {
    private static final long serialVersionUID = 1L;
    private final boolean opaque;

    SerializerCasesFunction(boolean opaque) {
      this.opaque = opaque;
    }

    @Override
    public void processElement(
        Long n, KeyedProcessFunction<Long, Long, Long>.Context context, Collector<Long> out)
        throws Exception {
      for (SerializerTestCase<?> testCase : createTestCases(opaque)) {
        storeValue(testCase);
      }
    }

    private <T> void storeValue(SerializerTestCase<T> testCase) throws Exception {
      getRuntimeContext()
          .getState(new ValueStateDescriptor<>(testCase.name(), testCase.serializer()))
          .update(testCase.value());
    }
  }

  private static final class OperatorStateFunction extends ProcessFunction<Long, Long>
      implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
      OperatorStateStore store = context.getOperatorStateStore();
      store
          .getListState(new ListStateDescriptor<>("split-list", Types.INT))
          .update(List.of(subtask, -1));
      store
          .getUnionListState(new ListStateDescriptor<>("union-list", Types.STRING))
          .add("u" + subtask);
      store
          .getBroadcastState(new MapStateDescriptor<>("rules", Types.STRING, Types.INT))
          .put("limit", 9);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {}

    @Override
    public void processElement(
        Long n, ProcessFunction<Long, Long>.Context context, Collector<Long> out) {}
  }
}
