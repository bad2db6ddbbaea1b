package io.stateward.flink.backend;

import org.apache.flink.runtime.state.ttl.StateBackendTestContext;
import org.apache.flink.runtime.state.ttl.TtlStateTestBase;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlWrapperTestContext;

/// Flink's own TTL suite. It is typed on Flink's TTL wrappers, so it runs with those in front of
/// the backend, as the changelog backend puts them. [TtlBehaviourTest] checks the same without
/// them.
class TtlWrapperSuiteTest extends TtlStateTestBase {
  @Override
  protected StateBackendTestContext createStateBackendTestContext(TtlTimeProvider time) {
    return new TtlWrapperTestContext(time);
  }

  /// The suite's snapshots are checkpoints, which like those of Flink's RocksDB backend filter
  /// nothing.
  @Override
  public boolean isSavepoint() {
    return false;
  }
}
