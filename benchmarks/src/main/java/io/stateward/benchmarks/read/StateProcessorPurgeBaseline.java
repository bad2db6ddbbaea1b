package io.stateward.benchmarks.read;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Objects;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.SavepointWriter;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/// The equivalent of `rewrite --purge-expired` as a State Processor API job. It uses Flink's
/// `TtlSerializer` directly, since a descriptor with a TTL would reset the timestamp of each
/// retained row.
final class StateProcessorPurgeBaseline {
  private StateProcessorPurgeBaseline() {}

  /// Arguments: the input savepoint, `heap` or `rocksdb`, the output savepoint, and the latest
  /// timestamp to purge, in epoch milliseconds.
  public static void main(String[] args) throws Exception {
    var environment = StateProcessorReadBaseline.createEnvironment();
    StateBackend backend = StateProcessorReadBaseline.createBackend(args[1]);
    var users = OperatorIdentifier.forUid(Users.UID);
    DataStream<Tuple3<String, Long, Long>> live =
        SavepointReader.read(environment, args[0], backend)
            .readKeyedState(
                users,
                new LiveRowReader(Long.parseLong(args[3])),
                Types.STRING,
                Types.TUPLE(Types.STRING, Types.LONG, Types.LONG))
            // The reader emits null for each key that it skips.
            .filter(Objects::nonNull);
    SavepointWriter.newSavepoint(environment, backend, Users.MAX_PARALLELISM)
        .withOperator(
            users,
            OperatorTransformation.bootstrapWith(live)
                .keyBy(row -> row.f0, Types.STRING)
                .transform(new RowWriter()))
        .write(args[2]);
    environment.execute();
  }

  private static ValueStateDescriptor<TtlValue<Long>> createDescriptor() {
    return new ValueStateDescriptor<>(
        Users.STATE, new TtlSerializer<>(LongSerializer.INSTANCE, LongSerializer.INSTANCE));
  }

  private static final class LiveRowReader
      extends KeyedStateReaderFunction<String, Tuple3<String, Long, Long>> {
    private static final long serialVersionUID = 1L;

    private final long cutoff;
    private transient @Nullable ValueState<TtlValue<Long>> state;

    LiveRowReader(long cutoff) {
      this.cutoff = cutoff;
    }

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(createDescriptor());
    }

    @Override
    public void readKey(
        String key,
        KeyedStateReaderFunction.Context context,
        Collector<Tuple3<String, Long, Long>> out)
        throws IOException {
      TtlValue<Long> row = requireNonNull(state).value();
      if (row.getLastAccessTimestamp() > cutoff) {
        out.collect(Tuple3.of(key, row.getUserValue(), row.getLastAccessTimestamp()));
      }
    }
  }

  private static final class RowWriter
      extends KeyedStateBootstrapFunction<String, Tuple3<String, Long, Long>> {
    private static final long serialVersionUID = 1L;

    private transient @Nullable ValueState<TtlValue<Long>> state;

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(createDescriptor());
    }

    @Override
    public void processElement(
        Tuple3<String, Long, Long> row,
        KeyedStateBootstrapFunction<String, Tuple3<String, Long, Long>>.Context context)
        throws IOException {
      requireNonNull(state).update(new TtlValue<>(row.f1, row.f2));
    }
  }
}
