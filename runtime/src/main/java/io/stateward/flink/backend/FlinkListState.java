package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.store.ListRows;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.jspecify.annotations.Nullable;

/// Flink's list state.
final class FlinkListState<K, N, T> extends FlinkState<K, N, List<T>>
    implements InternalListState<K, N, T> {
  private final ListRows<T> rows;

  FlinkListState(Binding<K, N> binding) {
    super(binding);
    this.rows =
        new ListRows<>(
            binding.table().asPointTable(), binding.createValueCodec(), binding.expiry());
  }

  @Override
  public @Nullable Iterable<T> get() {
    return getInternal();
  }

  /// An absent list is null without a TTL and empty with one, as on Flink's own backends.
  @Override
  public @Nullable List<T> getInternal() {
    List<T> elements = rows.get(buildRowKey());
    return elements.isEmpty() && !binding.declaresTtl() ? null : elements;
  }

  @Override
  public void add(T element) {
    addAll(Collections.singletonList(element));
  }

  @Override
  public void addAll(List<T> elements) {
    rows.addAll(buildRowKey(), elements);
  }

  @Override
  public void update(List<T> elements) {
    rows.replace(buildRowKey(), elements);
  }

  @Override
  public void updateInternal(List<T> elements) {
    update(elements);
  }

  @Override
  public void mergeNamespaces(N target, @Nullable Collection<N> sources) {
    for (Bytes source : buildRowKeys(sources)) {
      setCurrentNamespace(target);
      rows.move(source, buildRowKey());
    }
  }

  @Override
  public void clear() {
    rows.clear(buildRowKey());
  }
}
