package io.stateward.flink;

import io.stateward.flink.backend.StatewardBackend;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendFactory;

/// Creates Stateward's state backend. Select it in Flink's configuration:
///
/// ```yaml
/// state.backend.type: io.stateward.flink.StatewardBackendFactory
/// ```
public final class StatewardBackendFactory implements StateBackendFactory<StateBackend> {
  @Override
  public StateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader) {
    return new StatewardBackend(config);
  }
}
