package org.apache.flink.runtime.state.ttl;

import io.stateward.flink.backend.StatewardBackend;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;

/// Creates the states of Stateward's backend behind Flink's TTL wrappers. It is in Flink's package
/// because `createState` is package-private in Flink 1.20.
public final class TtlWrapperTestContext extends StateBackendTestContext {
  private final TtlTimeProvider time;

  public TtlWrapperTestContext(TtlTimeProvider time) {
    super(time);
    this.time = time;
  }

  @Override
  protected StateBackend createStateBackend() {
    return new StatewardBackend(new Configuration());
  }

  @Override
  protected CheckpointStorage createCheckpointStorage() {
    return new JobManagerCheckpointStorage();
  }

  @Override
  public <N, S extends State, V> S createState(StateDescriptor<S, V> descriptor, N namespace)
      throws Exception {
    descriptor.initializeSerializerUnlessSet(new ExecutionConfig());
    CheckpointableKeyedStateBackend<String> backend = getKeyedStateBackend();
    return TtlStateFactory.<String, String, V, Object, S, S>createStateAndWrapWithTtlIfEnabled(
        StringSerializer.INSTANCE, descriptor, backend, time);
  }
}
