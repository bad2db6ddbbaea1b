package io.stateward.benchmarks.read;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/// The baseline for reading a savepoint: a State Processor API job with parallelism 2 and minimal
/// work per row.
final class StateProcessorReadBaseline {
  private static final AtomicLong ROW_COUNT = new AtomicLong();

  private StateProcessorReadBaseline() {}

  /// Arguments: the savepoint, `heap` or `rocksdb`, and an optional output directory for JSON
  /// Lines. Prints the row count.
  public static void main(String[] args) throws Exception {
    var environment = createEnvironment();
    SavepointReader.read(environment, args[0], createBackend(args[1]))
        .readKeyedState(
            OperatorIdentifier.forUid(Users.UID),
            new RowReader(args.length > 2 ? args[2] : null),
            Types.STRING,
            Types.LONG)
        .sinkTo(new DiscardingSink<>());
    environment.execute();
    System.out.println(ROW_COUNT);
  }

  static StreamExecutionEnvironment createEnvironment() {
    return SavepointJob.createEnvironment(
        Map.of("execution.runtime-mode", "BATCH", "taskmanager.memory.managed.size", "512m"));
  }

  static StateBackend createBackend(String name) {
    return name.equals("heap") ? new HashMapStateBackend() : new EmbeddedRocksDBStateBackend();
  }

  private static final class RowReader extends KeyedStateReaderFunction<String, Long> {
    private static final long serialVersionUID = 1L;

    private final @Nullable String directory;
    private transient @Nullable ValueState<Long> state;
    private transient @Nullable Writer writer;
    private long rowCount;

    RowReader(@Nullable String directory) {
      this.directory = directory;
    }

    @Override
    public void open(OpenContext context) throws IOException {
      state = getRuntimeContext().getState(Users.createDescriptor());
      if (directory != null) {
        writer = Files.newBufferedWriter(Path.of(directory, UUID.randomUUID() + ".jsonl"));
      }
    }

    @Override
    public void readKey(String key, Context context, Collector<Long> out) throws IOException {
      long value = requireNonNull(state).value();
      rowCount++;
      if (writer != null) {
        writer.write("{\"key\":\"" + key + "\",\"value\":" + value + "}\n");
      }
    }

    @Override
    public void close() throws IOException {
      ROW_COUNT.addAndGet(rowCount);
      rowCount = 0;
      if (writer != null) {
        writer.close();
      }
    }
  }
}
