package io.stateward.cli.changes;

import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;

/// Stores the operator's label in operator state.
final class OperatorStateFunction implements MapFunction<Long, Long>, CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  private final OperatorSpec spec;
  private transient ListState<String> state;
  private String restoredValue = "";

  OperatorStateFunction(OperatorSpec spec) {
    this.spec = spec;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>(spec.getStateName(), Types.STRING));
    restoredValue = String.join("", state.get());
  }

  @Override
  public Long map(Long number) throws IOException {
    spec.writeReport(restoredValue);
    return number;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    state.update(List.of(spec.label()));
  }
}
