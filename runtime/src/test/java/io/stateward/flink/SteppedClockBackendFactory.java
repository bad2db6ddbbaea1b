package io.stateward.flink;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendFactory;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.util.DynamicCodeLoadingException;

/// Wraps the backend that [#BACKEND] names, and gives it a TTL clock that moves 500 ms with each
/// record.
public final class SteppedClockBackendFactory implements StateBackendFactory<StateBackend> {
  static final String BACKEND = "test.backend";

  @Override
  public StateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader)
      throws IOException {
    Configuration inner = Configuration.fromMap(config.toMap());
    inner.set(StateBackendOptions.STATE_BACKEND, inner.getString(BACKEND, ""));
    try {
      return new Stepped(StateBackendLoader.loadStateBackendFromConfig(inner, classLoader, null));
    } catch (DynamicCodeLoadingException e) {
      throw new IOException(e);
    }
  }

  private record Stepped(StateBackend backend) implements StateBackend {
    @Override
    public <K> CheckpointableKeyedStateBackend<K> createKeyedStateBackend(
        KeyedStateBackendParameters<K> given) throws Exception {
      AtomicLong clock = new AtomicLong();
      CheckpointableKeyedStateBackend<K> keyed =
          backend.createKeyedStateBackend(
              new KeyedStateBackendParametersImpl<>(
                  given.getEnv(),
                  given.getJobID(),
                  given.getOperatorIdentifier(),
                  given.getKeySerializer(),
                  given.getNumberOfKeyGroups(),
                  given.getKeyGroupRange(),
                  given.getKvStateRegistry(),
                  clock::get,
                  given.getMetricGroup(),
                  given.getStateHandles(),
                  given.getCancelStreamRegistry()));
      keyed.registerKeySelectionListener(_ -> clock.addAndGet(500));
      return keyed;
    }

    @Override
    public OperatorStateBackend createOperatorStateBackend(
        OperatorStateBackendParameters parameters) throws Exception {
      return backend.createOperatorStateBackend(parameters);
    }
  }
}
