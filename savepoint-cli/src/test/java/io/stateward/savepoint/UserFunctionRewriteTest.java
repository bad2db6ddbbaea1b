package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// User functions filter states and change their types, and a job with the new types restores them
/// on unmodified Flink.
class UserFunctionRewriteTest {
  private static final Set<String> RESTORED_VALUES = ConcurrentHashMap.newKeySet();

  @TempDir Path directory;

  @Test
  void filtersValuesAndChangesTheirType() throws Exception {
    Path out = directory.resolve("out");
    Edits edits =
        new Edits()
            .drop("feed")
            .filter("total", (key, value) -> (Long) value < 3)
            .mapValues("total", StringSerializer.INSTANCE, (key, value) -> key + " has " + value)
            .mapValues("items", IntSerializer.INSTANCE, (_, value) -> ((String) value).length())
            .mapValues("marks", StringSerializer.INSTANCE, (_, value) -> "#" + value)
            .mapValues("tags", StringSerializer.INSTANCE, (_, value) -> "#" + value)
            .mapValues("rules", StringSerializer.INSTANCE, (key, value) -> key + " is " + value)
            .mapValues("offsets", StringSerializer.INSTANCE, (_, value) -> "at " + value);
    try (Snapshot snapshot = Snapshot.open(SnapshotFormatFixture.COMPRESSED.getPath().toString())) {
      assertThat(
              RewritePlan.of(snapshot, edits)
                  .write(Location.parse(out.toString()), UserClasses.NONE, ProgressListener.NONE))
          .contains(
              "Filter out of orders/total: 399 rows",
              "Change the values of orders/items to List<Integer>");
    }
    try (Snapshot before = Snapshot.open(SnapshotFormatFixture.COMPRESSED.getPath().toString());
        Snapshot after = Snapshot.open(out.toString())) {
      assertThat(Rows.of(after).state("items").list().stream().map(row -> row.lastWrite()))
          .containsExactlyElementsOf(
              Rows.of(before).state("items").list().stream().map(row -> row.lastWrite()).toList());
      assertThat(Rows.of(after).state("rules").list())
          .allMatch(row -> "limit is 5".equals(row.value()))
          .hasSize(2);
      assertThat(Rows.of(after).state("offsets").list())
          .anyMatch(row -> "at 9".equals(row.value()));
    }
    // Drops the timers, because the restoring job has no timer service.
    Path withoutTimers = directory.resolve("without-timers");
    CliResult.run("rewrite", out, withoutTimers, "--drop-state", "_timer_state/event_due")
        .assertSuccess();
    var environment =
        new StreamExecutionEnvironment(
            Configuration.fromMap(
                Map.of(
                    "execution.state-recovery.path",
                    withoutTimers.toString(),
                    "parallelism.default",
                    "1")));
    environment
        .fromData("user-1", "user-2")
        .keyBy(key -> key, Types.STRING)
        .flatMap(new StateCollector())
        .uid("orders");
    try (MiniCluster cluster = IdleJobSnapshotter.startCluster()) {
      cluster.executeJobBlocking(environment.getStreamGraph().getJobGraph());
    }
    assertThat(RESTORED_VALUES)
        .containsExactlyInAnyOrder("user-1 has 2 [7, 7] #1 #1 null", "null [7, 7] #2 #2 null");
  }

  private static final class StateCollector extends RichFlatMapFunction<String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public void flatMap(String key, Collector<String> out) throws Exception {
      ValueState<String> total =
          getRuntimeContext()
              .getState(
                  SampleOperator.enableTtl(new ValueStateDescriptor<>("total", Types.STRING)));
      ListState<Integer> items =
          getRuntimeContext()
              .getListState(
                  SampleOperator.enableTtl(new ListStateDescriptor<>("items", Types.INT)));
      MapState<String, String> marks =
          getRuntimeContext()
              .getMapState(
                  SampleOperator.enableTtl(
                      new MapStateDescriptor<>("marks", Types.STRING, Types.STRING)));
      MapState<String, String> tags =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("tags", Types.STRING, Types.STRING));
      List<Integer> lengths = new ArrayList<>();
      items.get().forEach(lengths::add);
      RESTORED_VALUES.add(
          total.value()
              + " "
              + lengths
              + " "
              + marks.get("first")
              + " "
              + tags.get("second")
              + " "
              + tags.get("nothing"));
    }
  }
}
