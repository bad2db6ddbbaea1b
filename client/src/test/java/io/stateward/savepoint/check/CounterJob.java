package io.stateward.savepoint.check;

import static org.awaitility.Awaitility.await;

import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.Program;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// A source and one keyed operator, named `Counter`.
///
/// @param changes Flink's options, and this job's `uid`, `key-type`, `state-name`, `state-type` and
///   `kryo-state`
record CounterJob(Map<String, String> changes) {
  static final CounterJob ORIGINAL = new CounterJob(Map.of());

  /// The ids of the jobs that have written state.
  private static final Set<JobID> JOBS_WITH_STATE = ConcurrentHashMap.newKeySet();

  static CounterJob with(String key, String value) {
    return new CounterJob(Map.of(key, value));
  }

  JobDescription createDescription() throws Exception {
    try (Program program = createProgram()) {
      return program.planFirstJob().describeJob();
    }
  }

  /// Runs the job on unmodified Flink, and takes a savepoint in each format.
  Map<SavepointFormatType, Path> takeSavepoints(Path directory) throws Exception {
    try (Program program = createProgram();
        MiniCluster flink = IdleJobSnapshotter.startCluster()) {
      JobID job = flink.submitJob(program.planFirstJob().prepareSubmission()).get().getJobID();
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> JOBS_WITH_STATE.contains(job) && areAllTasksRunning(flink, job));
      return Map.of(
          SavepointFormatType.CANONICAL,
          takeSavepoint(flink, job, directory, SavepointFormatType.CANONICAL),
          SavepointFormatType.NATIVE,
          takeSavepoint(flink, job, directory, SavepointFormatType.NATIVE));
    }
  }

  /// A task processes records before its JobManager knows that it is running.
  private static boolean areAllTasksRunning(MiniCluster flink, JobID job) throws Exception {
    var tasks = flink.getExecutionGraph(job).get().getAllExecutionVertices();
    return StreamSupport.stream(tasks.spliterator(), false)
        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
  }

  private static Path takeSavepoint(
      MiniCluster flink, JobID job, Path directory, SavepointFormatType format) throws Exception {
    String uri = flink.triggerSavepoint(job, directory.toUri().toString(), false, format).get();
    return Path.of(URI.create(uri));
  }

  private Program createProgram() throws Exception {
    var configuration =
        Configuration.fromMap(
            Map.of(
                "state.backend.type", "rocksdb",
                "execution.checkpointing.data-inline-threshold", "0"));
    changes.forEach(configuration::setString);
    return Program.of("counter", this::execute, List.of(), configuration);
  }

  private void execute(StreamExecutionEnvironment environment) throws Exception {
    var source =
        new DataGeneratorSource<Long>(
            number -> number, Long.MAX_VALUE, RateLimiterStrategy.perSecond(20), Types.LONG);
    var numbers =
        environment
            .fromSource(source, WatermarkStrategy.noWatermarks(), "Numbers")
            .uid("numbers")
            .setParallelism(1);
    var keyed =
        changes.containsKey("key-type")
            ? numbers.keyBy(String::valueOf, Types.STRING)
            : numbers.keyBy(number -> number, Types.LONG);
    var counter =
        new Counter(
            changes.getOrDefault("state-name", "count"),
            changes.containsKey("state-type"),
            changes.containsKey("kryo-state"));
    keyed
        .map(counter)
        .uid(changes.getOrDefault("uid", "counter"))
        .name("Counter")
        .sinkTo(new DiscardingSink<>())
        .uid("sink");
    environment.execute();
  }

  private static final class Counter extends RichMapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    private final String stateName;
    private final boolean storesStrings;
    private final boolean hasKryoState;
    private transient ValueState<Long> count;

    Counter(String stateName, boolean storesStrings, boolean hasKryoState) {
      this.hasKryoState = hasKryoState;
      this.stateName = stateName;
      this.storesStrings = storesStrings;
    }

    @Override
    public void open(OpenContext context) {
      if (hasKryoState) {
        getRuntimeContext()
            .getState(new ValueStateDescriptor<>("flags", Types.GENERIC(BitSet.class)));
      }
      if (storesStrings) {
        getRuntimeContext().getState(new ValueStateDescriptor<>(stateName, Types.STRING));
      } else {
        count = getRuntimeContext().getState(new ValueStateDescriptor<>(stateName, Types.LONG));
      }
    }

    @Override
    public Long map(Long number) throws Exception {
      count.update(1L);
      JOBS_WITH_STATE.add(getRuntimeContext().getJobInfo().getJobId());
      return number;
    }
  }
}
