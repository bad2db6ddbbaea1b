package io.stateward.benchmarks.read;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/// Populates the state of [Users] on Flink's RocksDB backend, and takes a canonical and a native
/// savepoint.
final class SavepointJob {
  private static final AtomicLong WRITE_COUNT = new AtomicLong();
  private static final CountDownLatch ALL_ROWS_WRITTEN = new CountDownLatch(1);

  private SavepointJob() {}

  /// Arguments: the row count, and the output directory for `canonical` and `native`.
  public static void main(String[] args) throws Exception {
    long rows = Long.parseLong(args[0]);
    Path directory = Path.of(args[1]);
    var environment =
        createEnvironment(
            Map.of(
                "state.backend.type",
                "rocksdb",
                "execution.checkpointing.dir",
                directory.resolve("checkpoints").toUri().toString(),
                "taskmanager.memory.managed.size",
                "512m"));
    environment
        .fromSource(
            new DataGeneratorSource<>(index -> index, Long.MAX_VALUE, Types.LONG),
            WatermarkStrategy.noWatermarks(),
            "indexes")
        .setParallelism(1)
        .uid("indexes")
        .filter(index -> index < rows || sleepAndDrop())
        .setParallelism(1)
        .keyBy(Users::formatKey, Types.STRING)
        .flatMap(new PopulateFunction(rows))
        .uid(Users.UID)
        .sinkTo(new DiscardingSink<>());
    JobClient job = environment.executeAsync();
    var _ = job.getJobExecutionResult().whenComplete((_, _) -> ALL_ROWS_WRITTEN.countDown());
    ALL_ROWS_WRITTEN.await();
    for (SavepointFormatType format :
        List.of(SavepointFormatType.NATIVE, SavepointFormatType.CANONICAL)) {
      String savepointUri = job.triggerSavepoint(directory.toUri().toString(), format).get();
      Files.move(
          Path.of(new org.apache.flink.core.fs.Path(savepointUri).toUri()),
          directory.resolve(format.name().toLowerCase(Locale.ROOT)));
    }
    job.cancel().get();
  }

  /// Creates a local environment that binds to the loopback interface.
  static StreamExecutionEnvironment createEnvironment(Map<String, String> settings) {
    Configuration configuration = Configuration.fromMap(settings);
    configuration.setString("rest.bind-address", "127.0.0.1");
    configuration.setString("jobmanager.bind-host", "127.0.0.1");
    configuration.setString("pipeline.max-parallelism", Integer.toString(Users.MAX_PARALLELISM));
    return StreamExecutionEnvironment.createLocalEnvironment(Users.PARALLELISM, configuration);
  }

  /// Drops a record after a 1 ms sleep, which keeps the source running but nearly idle after its
  /// last row.
  private static boolean sleepAndDrop() throws InterruptedException {
    Thread.sleep(1);
    return false;
  }

  private static final class PopulateFunction extends RichFlatMapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    private final long rows;
    private transient @Nullable ValueState<Long> state;

    PopulateFunction(long rows) {
      this.rows = rows;
    }

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(Users.createDescriptor());
    }

    @Override
    public void flatMap(Long index, Collector<Long> out) throws IOException {
      requireNonNull(state).update(Users.computeValue(index));
      if (WRITE_COUNT.incrementAndGet() == rows) {
        ALL_ROWS_WRITTEN.countDown();
      }
    }
  }
}
