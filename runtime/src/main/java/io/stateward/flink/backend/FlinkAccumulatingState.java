package io.stateward.flink.backend;

import io.stateward.state.store.ValueRows;
import java.util.Collection;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.runtime.state.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.apache.flink.runtime.state.internal.InternalReducingState;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/// Reducing and aggregating state: one accumulator for each key and namespace.
abstract class FlinkAccumulatingState<K, N, I, A, O> extends FlinkState<K, N, A>
    implements InternalMergingState<K, N, I, A, O> {
  private final ValueRows<A> rows;

  FlinkAccumulatingState(Binding<K, N> binding) {
    super(binding);
    this.rows =
        new ValueRows<>(
            binding.table().asPointTable(), binding.createValueCodec(), binding.expiry());
  }

  abstract A merge(A first, A second) throws Exception;

  @Override
  public final @Nullable A getInternal() {
    return rows.get(buildRowKey());
  }

  @Override
  public final void updateInternal(A accumulator) {
    rows.put(buildRowKey(), accumulator);
  }

  @Override
  public final void mergeNamespaces(N target, @Nullable Collection<N> sources) {
    rows.merge(
        buildRowKeys(sources),
        buildRowKey(target).copy(),
        (first, second) -> {
          try {
            return merge(first, second);
          } catch (Exception e) {
            throw new FlinkRuntimeException("Could not merge state", e);
          }
        });
  }

  @Override
  public final void clear() {
    rows.clear(buildRowKey());
  }

  /// Flink's reducing state.
  static final class Reducing<K, N, T> extends FlinkAccumulatingState<K, N, T, T, T>
      implements InternalReducingState<K, N, T> {
    private final ReduceFunction<T> function;

    Reducing(Binding<K, N> binding, ReduceFunction<T> function) {
      super(binding);
      this.function = function;
    }

    @Override
    T merge(T first, T second) throws Exception {
      return function.reduce(first, second);
    }

    @Override
    public @Nullable T get() {
      return getInternal();
    }

    @Override
    public void add(T value) throws Exception {
      T old = getInternal();
      updateInternal(old == null ? value : merge(old, value));
    }
  }

  /// Flink's aggregating state.
  static final class Aggregating<K, N, I, A, O> extends FlinkAccumulatingState<K, N, I, A, O>
      implements InternalAggregatingState<K, N, I, A, O> {
    private final AggregateFunction<I, A, O> function;

    Aggregating(Binding<K, N> binding, AggregateFunction<I, A, O> function) {
      super(binding);
      this.function = function;
    }

    @Override
    A merge(A first, A second) {
      return function.merge(first, second);
    }

    @Override
    public @Nullable O get() {
      A accumulator = getInternal();
      return accumulator == null ? null : function.getResult(accumulator);
    }

    @Override
    public void add(I value) {
      A old = getInternal();
      updateInternal(function.add(value, old == null ? function.createAccumulator() : old));
    }
  }
}
