package io.stateward.flink.backend;

import io.stateward.flink.backend.ParityInput.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/// The jobs of [JobParityTest]. Those of one API are branches of one Flink job.
enum ParityJobs {
  SQL("deduplicate-state") {
    @Override
    Map<String, DataStream<?>> buildBranches(DataStream<Event> events) {
      StreamTableEnvironment tables =
          StreamTableEnvironment.create(events.getExecutionEnvironment());
      tables.getConfig().set("table.local-time-zone", "UTC").set("table.exec.state.ttl", "1 d");
      tables.createTemporaryView(
          "events",
          events,
          Schema.newBuilder()
              .columnByMetadata("ts", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
              .columnByExpression("processed", "PROCTIME()")
              .watermark("ts", "SOURCE_WATERMARK()")
              .build());
      Map<String, DataStream<?>> branches = new TreeMap<>();
      QUERIES.forEach((name, query) -> {
        DataStream<Row> changelog =
            tables.toChangelogStream(
                tables.sqlQuery(query), Schema.newBuilder().build(), ChangelogMode.all());
        branches.put(name, changelog);
      });
      return branches;
    }
  },

  DATA_STREAM("seen") {
    @Override
    Map<String, DataStream<?>> buildBranches(DataStream<Event> events) {
      KeyedStream<Event, String> byUser = events.keyBy(event -> event.userName);
      // A fixed parallelism keeps the chaining, and so the operator ids, the same after a rescale.
      DataStream<Event> left = events.filter(event -> event.category == 0).setParallelism(1);
      DataStream<Event> right = events.filter(event -> event.category == 1).setParallelism(1);
      Pattern<Event, Event> rise =
          Pattern.<Event>begin("low")
              .where(SimpleCondition.of(event -> event.amount < 200))
              .followedBy("high")
              .where(SimpleCondition.of(event -> event.amount > 600))
              .times(2)
              .within(Duration.ofSeconds(8));
      Map<String, DataStream<?>> branches = new TreeMap<>();
      branches.put(
          "tumbling window",
          byUser.window(TumblingEventTimeWindows.of(Duration.ofSeconds(5))).sum("amount"));
      branches.put(
          "sliding window",
          byUser
              .window(SlidingEventTimeWindows.of(Duration.ofSeconds(9), Duration.ofSeconds(3)))
              .process(new FormatWindow<>(), Types.STRING));
      branches.put(
          "session window",
          byUser
              .window(EventTimeSessionWindows.withGap(Duration.ofSeconds(2)))
              .aggregate(new SumAmounts(), new FormatWindow<Long>()));
      branches.put(
          "window join",
          left.join(right)
              .where(event -> event.userName, Types.STRING)
              .equalTo(event -> event.userName, Types.STRING)
              .window(TumblingEventTimeWindows.of(Duration.ofSeconds(7)))
              .apply((first, second) -> first + " " + second, Types.STRING));
      branches.put(
          "interval join",
          left.keyBy(event -> event.userName)
              .intervalJoin(right.keyBy(event -> event.userName))
              .between(Duration.ofSeconds(-3), Duration.ofSeconds(3))
              .process(new FormatPair()));
      branches.put("Top-N", events.keyBy(event -> event.category).process(new TopThree()));
      branches.put(
          "deduplication",
          events.keyBy(event -> event.userName + event.amount / 50).filter(new FirstOfKey()));
      branches.put("CEP", CEP.pattern(byUser, rise).inEventTime().process(new FormatMatch()));
      return branches;
    }
  };

  private static final Map<String, String> QUERIES =
      new TreeMap<>(
          Map.of(
              "tumbling window",
              """
              SELECT userName, window_end, COUNT(*), SUM(amount), COUNT(DISTINCT category)
              FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND))
              GROUP BY userName, window_start, window_end\
              """,
              "sliding window",
              """
              SELECT userName, window_end, COUNT(*), MAX(payload)
              FROM TABLE(HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '3' SECOND, INTERVAL '9' SECOND))
              GROUP BY userName, window_start, window_end\
              """,
              "session window",
              """
              SELECT userName, window_start, window_end, SUM(amount)
              FROM TABLE(SESSION(TABLE events PARTITION BY userName, DESCRIPTOR(ts), INTERVAL '2' SECOND))
              GROUP BY userName, window_start, window_end\
              """,
              "outer join",
              """
              SELECT a.id, a.payload, b.id
              FROM (SELECT id, amount, payload FROM events WHERE category = 0) a
              FULL JOIN (SELECT id, amount FROM events WHERE category = 1) b ON a.amount = b.amount\
              """,
              "interval join",
              """
              SELECT a.id, b.id, b.payload FROM events a JOIN events b ON a.userName = b.userName
              AND b.ts BETWEEN a.ts - INTERVAL '3' SECOND AND a.ts + INTERVAL '3' SECOND
              WHERE a.category = 0 AND b.category = 1\
              """,
              "Top-N",
              """
              SELECT userName, id, row_num FROM (
                SELECT *, ROW_NUMBER() OVER (PARTITION BY userName ORDER BY amount DESC, id) AS row_num
                FROM events) WHERE row_num <= 3\
              """,
              "window Top-N",
              """
              SELECT userName, window_end, id, row_num FROM (
                SELECT *, ROW_NUMBER() OVER (
                  PARTITION BY window_start, window_end, userName ORDER BY amount DESC, id) AS row_num
                FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND)))
              WHERE row_num <= 2\
              """,
              "deduplication by processing time",
              """
              SELECT id, payload FROM (
                SELECT *, ROW_NUMBER() OVER (PARTITION BY amount ORDER BY processed) AS row_num
                FROM events) WHERE row_num = 1\
              """,
              "deduplication by event time",
              """
              SELECT id, payload FROM (
                SELECT *, ROW_NUMBER() OVER (PARTITION BY amount ORDER BY ts) AS row_num
                FROM events) WHERE row_num = 1\
              """,
              "CEP",
              """
              SELECT * FROM events MATCH_RECOGNIZE (
                PARTITION BY userName ORDER BY ts
                MEASURES A.id AS first_id, COUNT(B.id) AS middle_count, C.id AS last_id
                AFTER MATCH SKIP TO NEXT ROW
                PATTERN (A B* C) WITHIN INTERVAL '8' SECOND
                DEFINE A AS A.amount < 300, B AS B.amount <= 700, C AS C.amount > 700)\
              """));

  /// A state of the deduplication branch, for the options that name a state.
  final String ttlStateName;

  ParityJobs(String ttlStateName) {
    this.ttlStateName = ttlStateName;
  }

  /// Returns the output of each branch by its name.
  abstract Map<String, DataStream<?>> buildBranches(DataStream<Event> events);

  private static final class FormatWindow<T>
      extends ProcessWindowFunction<T, String, String, TimeWindow> {
    @Override
    public void process(
        String key,
        ProcessWindowFunction<T, String, String, TimeWindow>.Context context,
        Iterable<T> contents,
        Collector<String> out) {
      out.collect(key + " " + context.window() + " " + contents);
    }
  }

  private static final class SumAmounts implements AggregateFunction<Event, Long, Long> {
    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(Event event, Long sum) {
      return sum + event.amount;
    }

    @Override
    public Long getResult(Long sum) {
      return sum;
    }

    @Override
    public Long merge(Long first, Long second) {
      return first + second;
    }
  }

  private static final class FormatPair extends ProcessJoinFunction<Event, Event, String> {
    @Override
    public void processElement(
        Event left,
        Event right,
        ProcessJoinFunction<Event, Event, String>.Context context,
        Collector<String> out) {
      out.collect(left + " " + right);
    }
  }

  private static final class FormatMatch extends PatternProcessFunction<Event, String> {
    @Override
    public void processMatch(
        Map<String, List<Event>> match,
        PatternProcessFunction.Context context,
        Collector<String> out) {
      out.collect(new TreeMap<>(match).toString());
    }
  }

  /// Emits the three largest amounts of each 20 s. Its maps exceed one scan batch.
  private static final class TopThree extends KeyedProcessFunction<Integer, Event, String> {
    private static final long PERIOD_MILLIS = 20_000;

    private transient MapState<Long, Event> eventsByTime;

    @Override
    public void open(OpenContext context) {
      eventsByTime =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("events", Long.class, Event.class));
    }

    @Override
    public void processElement(
        Event event,
        KeyedProcessFunction<Integer, Event, String>.Context context,
        Collector<String> out)
        throws Exception {
      eventsByTime.put(event.millis, event);
      context
          .timerService()
          .registerEventTimeTimer((event.millis / PERIOD_MILLIS + 1) * PERIOD_MILLIS - 1);
    }

    @Override
    public void onTimer(long timestamp, OnTimerContext context, Collector<String> out)
        throws Exception {
      List<Event> completed = new ArrayList<>();
      for (var entries = eventsByTime.iterator(); entries.hasNext(); ) {
        Map.Entry<Long, Event> entry = entries.next();
        if (entry.getKey() <= timestamp) {
          completed.add(entry.getValue());
          entries.remove();
        }
      }
      completed.sort(Comparator.comparingInt(event -> -event.amount));
      out.collect(completed.size() + " " + completed.stream().limit(3).toList());
    }
  }

  private static final class FirstOfKey extends RichFilterFunction<Event> {
    private transient ValueState<Boolean> seen;

    @Override
    public void open(OpenContext context) {
      var descriptor = new ValueStateDescriptor<>("seen", Types.BOOLEAN);
      descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
      seen = getRuntimeContext().getState(descriptor);
    }

    @Override
    public boolean filter(Event event) throws Exception {
      boolean isFirst = seen.value() == null;
      if (isFirst) {
        seen.update(true);
      }
      return isFirst;
    }
  }
}
