package io.stateward.cli.changes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.TypeExtractor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.function.FunctionWithException;

/// Stores the operator's label in keyed state whose type is the `type` option of its
/// [OperatorSpec].
final class KeyedStateFunction<K> extends KeyedProcessFunction<K, Long, Long> {
  private static final long serialVersionUID = 1L;

  /// Stores a label and returns the previous one, or an empty string.
  private interface StateAccessor {
    String getAndSet(String label) throws Exception;
  }

  private final OperatorSpec spec;
  private transient StateAccessor stateAccessor;

  KeyedStateFunction(OperatorSpec spec) {
    this.spec = spec;
  }

  @Override
  public void open(OpenContext context) throws Exception {
    // The child JVM of a check has a separate temporary directory, which contains the file
    // `request`.
    boolean inCheck = Files.exists(Path.of(System.getProperty("java.io.tmpdir"), "request"));
    if (inCheck && spec.hasOption("hangs")) {
      Thread.sleep(Duration.ofMinutes(10));
    } else if (inCheck && spec.hasOption("throws")) {
      throw new IOException("no database here");
    } else if (!inCheck && spec.hasOption("fails")) {
      throw new IOException("broken on purpose");
    }
    if (!spec.hasOption("lazy")) {
      stateAccessor = registerState();
    }
    if (spec.hasOption("extra")) {
      getRuntimeContext().getState(new ValueStateDescriptor<>("extra", Types.LONG));
    }
  }

  @Override
  public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
    if (stateAccessor == null) {
      stateAccessor = registerState();
    }
    spec.writeReport(stateAccessor.getAndSet(spec.label()));
    out.collect(number);
  }

  private StateAccessor registerState() throws ReflectiveOperationException {
    return switch (spec.getOption("type").orElse("string")) {
      case "string" -> registerValueState(Types.STRING, label -> label, label -> label);
      case "pair" ->
          registerValueState(
              Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG),
              it -> Tuple2.of(it, 0L),
              it -> it.f0);
      case "otherpair" ->
          registerValueState(
              Types.<Tuple2<String, Integer>>TUPLE(Types.STRING, Types.INT),
              it -> Tuple2.of(it, 0),
              it -> it.f0);
      case "account" ->
          registerAccountState(getRuntimeContext().getUserCodeClassLoader().loadClass("Account"));
      case "list" -> registerListState();
      default -> throw new IllegalArgumentException(spec.toString());
    };
  }

  /// Registers a value state of a POJO class that tests compile in several versions.
  private <T> StateAccessor registerAccountState(Class<T> type) {
    return registerValueState(
        TypeExtractor.createTypeInfo(type),
        label -> type.getConstructor(String.class).newInstance(label),
        Object::toString);
  }

  private <T> StateAccessor registerValueState(
      TypeInformation<T> type,
      FunctionWithException<String, T, Exception> encode,
      Function<T, String> decode) {
    var descriptor = new ValueStateDescriptor<>(spec.getStateName(), type);
    spec.getOption("ttl")
        .map(hours -> StateTtlConfig.newBuilder(Duration.ofHours(Long.parseLong(hours))).build())
        .ifPresent(descriptor::enableTimeToLive);
    ValueState<T> state = getRuntimeContext().getState(descriptor);
    return label -> {
      T previous = state.value();
      state.update(encode.apply(label));
      return previous == null ? "" : decode.apply(previous);
    };
  }

  private StateAccessor registerListState() {
    ListState<String> state =
        getRuntimeContext()
            .getListState(new ListStateDescriptor<>(spec.getStateName(), Types.STRING));
    return label -> {
      String previous = String.join("", state.get());
      state.update(List.of(label));
      return previous;
    };
  }
}
