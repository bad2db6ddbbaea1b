package io.stateward.testdata.examples;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.jspecify.annotations.Nullable;

/// Forwards each record unchanged, and stores the record count in operator state.
final class CountOrders implements MapFunction<String, String>, CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  private transient @Nullable ListState<Long> countState;
  private long count;

  @Override
  public String map(String order) {
    count++;
    return order;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    countState =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("total", Types.LONG));
    for (long restoredCount : countState.get()) {
      count += restoredCount;
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    requireNonNull(countState).update(List.of(count));
  }
}
