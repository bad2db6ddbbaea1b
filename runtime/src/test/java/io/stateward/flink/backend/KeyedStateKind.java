package io.stateward.flink.backend;

import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.internal.InternalMergingState;

/// The five kinds of keyed state, all holding strings, with a common interface to add and read
/// values.
enum KeyedStateKind {
  VALUE,
  LIST,
  MAP,
  REDUCING,
  AGGREGATING;

  StateDescriptor<? extends State, ?> createDescriptor(String name, StateTtlConfig ttl) {
    StringSerializer strings = StringSerializer.INSTANCE;
    StateDescriptor<? extends State, ?> descriptor =
        switch (this) {
          case VALUE -> new ValueStateDescriptor<>(name, strings);
          case LIST -> new ListStateDescriptor<>(name, strings);
          case MAP -> new MapStateDescriptor<>(name, strings, strings);
          case REDUCING -> new ReducingStateDescriptor<>(name, String::concat, strings);
          case AGGREGATING -> new AggregatingStateDescriptor<>(name, new Concatenation(), strings);
        };
    if (ttl.isEnabled()) {
      descriptor.enableTimeToLive(ttl);
    }
    return descriptor;
  }

  /// A value is replaced; a map gets `text` as key and value.
  @SuppressWarnings("unchecked")
  void addValue(State state, String text) throws Exception {
    switch (this) {
      case VALUE -> ((ValueState<String>) state).update(text);
      case MAP -> ((MapState<String, String>) state).put(text, text);
      case LIST, REDUCING, AGGREGATING -> ((AppendingState<String, ?>) state).add(text);
    }
  }

  /// Returns the concatenation of all visible values.
  @SuppressWarnings("unchecked")
  String readContents(State state) throws Exception {
    Object content =
        switch (this) {
          case VALUE -> ((ValueState<String>) state).value();
          case MAP -> ((MapState<String, String>) state).values();
          case LIST, REDUCING, AGGREGATING -> ((AppendingState<String, ?>) state).get();
        };
    return content instanceof Iterable<?> parts
        ? String.join("", (Iterable<String>) parts)
        : Objects.toString(content, "");
  }

  boolean supportsMerging() {
    return this != VALUE && this != MAP;
  }

  @SuppressWarnings("unchecked")
  static void mergeNamespaces(State state, String target, List<String> sources) throws Exception {
    ((InternalMergingState<?, String, ?, ?, ?>) state).mergeNamespaces(target, sources);
  }

  private static final class Concatenation implements AggregateFunction<String, String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String createAccumulator() {
      return "";
    }

    @Override
    public String add(String value, String accumulator) {
      return accumulator + value;
    }

    @Override
    public String getResult(String accumulator) {
      return accumulator;
    }

    @Override
    public String merge(String first, String second) {
      return first + second;
    }
  }
}
