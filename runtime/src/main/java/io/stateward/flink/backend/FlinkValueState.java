package io.stateward.flink.backend;

import io.stateward.state.store.ValueRows;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.jspecify.annotations.Nullable;

/// Flink's value state.
final class FlinkValueState<K, N, V> extends FlinkState<K, N, V>
    implements InternalValueState<K, N, V> {
  private final ValueRows<V> rows;
  private final @Nullable V defaultValue;

  FlinkValueState(Binding<K, N> binding, @Nullable V defaultValue) {
    super(binding);
    this.rows =
        new ValueRows<>(
            binding.table().asPointTable(), binding.createValueCodec(), binding.expiry());
    // Flink ignores the default once a state has a TTL.
    this.defaultValue = binding.declaresTtl() ? null : defaultValue;
  }

  @Override
  public @Nullable V value() {
    V value = rows.get(buildRowKey());
    return value != null || defaultValue == null ? value : getValueSerializer().copy(defaultValue);
  }

  @Override
  public void update(@Nullable V value) {
    rows.put(buildRowKey(), value);
  }

  @Override
  public void clear() {
    rows.clear(buildRowKey());
  }
}
