package io.stateward.flink.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stateward.flink.job.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.apache.flink.api.common.accumulators.SerializedListAccumulator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.collect.CollectSinkFunction;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;
import org.apache.flink.streaming.api.operators.collect.CollectStreamSink;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class InProcessCollectSinkTest {
  private static final String BATCH_SIZE = "collect-sink.batch-size.max";
  private static final AtomicBoolean FAILED = new AtomicBoolean();
  private static final AtomicLong GENERATED_COUNT = new AtomicLong();

  @TempDir Path temp;

  @Test
  void deliversEachRowOnceDespiteBackPressureAndARestart() throws Exception {
    var rows = new ArrayList<Long>();
    runEmbedded(
        Map.of(
            BATCH_SIZE,
            "80b",
            "execution.checkpointing.interval",
            "50ms",
            "restart-strategy.type",
            "fixed-delay",
            "restart-strategy.fixed-delay.delay",
            "0ms"),
        environment ->
            generateNumbers(environment, 200, 200)
                .map(new FailOnceAfterCheckpoint())
                .executeAndCollect()
                .forEachRemaining(rows::add));

    assertThat(FAILED).isTrue();
    assertThat(rows).isEqualTo(LongStream.range(0, 200).boxed().toList());
  }

  @Test
  void deliversTheRowsOfABatchJob() throws Exception {
    var rows = new ArrayList<Long>();
    runEmbedded(
        Map.of("execution.runtime-mode", "batch", BATCH_SIZE, "800b"),
        environment ->
            environment.fromSequence(0, 999).executeAndCollect().forEachRemaining(rows::add));

    assertThat(rows)
        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 1000).boxed().toList());
  }

  @Test
  void rejectsARowThatExceedsTheBatchSize() {
    assertThatThrownBy(() ->
            runEmbedded(
                Map.of(BATCH_SIZE, "4b"),
                environment -> environment.fromData(1L).executeAndCollect(1)))
        .hasStackTraceContaining("a result row has 8 bytes, but " + BATCH_SIZE + " is 4 bytes");
  }

  @Test
  void restoresBufferedRowsOnUnmodifiedFlink() throws Exception {
    var savepoints = new ArrayList<String>();
    GENERATED_COUNT.set(0);
    runEmbedded(
        Map.of(),
        environment -> {
          addUnreadSink(generateNumbers(environment, 10_000, 20));
          JobClient job = environment.executeAsync();
          await().atMost(Duration.ofMinutes(1)).until(() -> GENERATED_COUNT.get() > 3);
          savepoints.add(
              job.stopWithSavepoint(false, "file:" + temp, SavepointFormatType.CANONICAL).get());
        });

    var localEnvironment =
        StreamExecutionEnvironment.createLocalEnvironment(
            1,
            Configuration.fromMap(
                Map.of(
                    "execution.state-recovery.path", savepoints.getFirst(),
                    "rest.bind-address", EmbeddedClusterRegistry.LOOPBACK,
                    "jobmanager.bind-host", EmbeddedClusterRegistry.LOOPBACK,
                    "taskmanager.bind-host", EmbeddedClusterRegistry.LOOPBACK)));
    addUnreadSink(generateNumbers(localEnvironment, 10_000, 1_000_000));
    List<byte[]> accumulated =
        SerializedListAccumulator.deserializeList(
            localEnvironment.execute().getAccumulatorResult("rows"),
            BytePrimitiveArraySerializer.INSTANCE);

    assertThat(
            CollectSinkFunction.deserializeAccumulatorResult(accumulated.getFirst())
                .f1
                .getResults(LongSerializer.INSTANCE))
        .isEqualTo(LongStream.range(0, 10_000).boxed().toList());
    assertThat(GENERATED_COUNT).as("no row was generated twice").hasValue(10_000);
  }

  private static void addUnreadSink(DataStream<Long> numbers) {
    var sink =
        new CollectStreamSink<>(
            numbers, new CollectSinkOperatorFactory<>(LongSerializer.INSTANCE, "rows"));
    sink.uid("sink");
    numbers.getExecutionEnvironment().addOperator(sink.getTransformation());
  }

  private static DataStream<Long> generateNumbers(
      StreamExecutionEnvironment environment, long count, int perSecond) {
    var source =
        new DataGeneratorSource<Long>(
            number -> {
              GENERATED_COUNT.incrementAndGet();
              return number;
            },
            count,
            RateLimiterStrategy.perSecond(perSecond),
            Types.LONG);
    return environment
        .fromSource(source, WatermarkStrategy.noWatermarks(), "Numbers")
        .uid("source");
  }

  private void runEmbedded(Map<String, String> settings, Program.Body body) throws Exception {
    var configuration = Configuration.fromMap(settings);
    DeploymentTarget target =
        DeploymentTarget.of(
            null, configuration, Map.of("STATEWARD_RUN_DIR", "" + temp.resolve("run")));
    try (Program program = Program.of("test", body, List.of(), configuration)) {
      JobLauncher.run(program, target, false, _ -> {}, new SilentListener());
    }
  }

  /// Fails at the first row from 100 on that follows a completed checkpoint, or else at the last.
  private static final class FailOnceAfterCheckpoint
      implements MapFunction<Long, Long>, CheckpointListener {
    private static final long serialVersionUID = 1L;

    private boolean checkpointed;

    @Override
    public Long map(Long number) {
      if (((checkpointed && number >= 100) || number == 199) && !FAILED.getAndSet(true)) {
        throw new IllegalStateException("injected failure");
      }
      return number;
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
      checkpointed = true;
    }
  }

  private static final class SilentListener implements JobLauncher.Listener {
    @Override
    public void onSubmitted(JobController job, Optional<Path> log) {}

    @Override
    public void onResultLine(String line) {}

    @Override
    public void onWarning(String message) {}
  }
}
