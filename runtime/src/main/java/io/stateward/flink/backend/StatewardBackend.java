package io.stateward.flink.backend;

import java.io.IOException;
import java.io.ObjectInputStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.AbstractManagedMemoryStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.util.IOUtils;

/// Stateward's state backend. Jobs select it through [io.stateward.flink.StatewardBackendFactory].
public final class StatewardBackend extends AbstractManagedMemoryStateBackend
    implements ConfigurableStateBackend {
  private static final long serialVersionUID = 1L;

  private final Configuration configuration;
  private final BackendOptions settings;

  public StatewardBackend(ReadableConfig config) {
    BackendJar.checkLoadedJar();
    configuration = Configuration.fromMap(config.toMap());
    settings = BackendOptions.from(config);
  }

  /// A job graph may contain the backend, and its fields cannot be read with the wrong jar.
  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    BackendJar.checkLoadedJar();
    in.defaultReadObject();
  }

  /// The configuration of this instance takes precedence over `config`, as in Flink's backends.
  @Override
  public StatewardBackend configure(ReadableConfig config, ClassLoader classLoader) {
    Configuration merged = Configuration.fromMap(config.toMap());
    merged.addAll(configuration);
    return new StatewardBackend(merged);
  }

  @Override
  public <K> AbstractKeyedStateBackend<K> createKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws IOException {
    BackendResources workspace = null;
    RestoreOperation<K> restore = null;
    try {
      workspace = new BackendResources(settings, parameters);
      restore = new RestoreOperation<>(parameters, workspace);
      RestoreOperation.Result<K> restored = restore.run();
      return new KeyedBackend<>(
          parameters,
          FlinkAdapter.createPrototype(configuration, parameters, restored.keySerializer()),
          settings,
          workspace,
          restored);
    } catch (Exception | Error e) {
      IOUtils.closeAllQuietly(restore == null ? null : restore::closeStore, workspace);
      throw new BackendBuildingException(
          "Could not initialize the keyed state of "
              + parameters.getOperatorIdentifier()
              + ": "
              + e.getMessage(),
          e);
    }
  }

  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return FlinkAdapter.supportsAsyncState();
  }

  @Override
  public <K> AsyncKeyedStateBackend<K> createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws IOException {
    return FlinkAdapter.createAsyncBackend(createKeyedStateBackend(parameters));
  }

  @Override
  public OperatorStateBackend createOperatorStateBackend(OperatorStateBackendParameters parameters)
      throws Exception {
    return new HashMapStateBackend().createOperatorStateBackend(parameters);
  }

  @Override
  public boolean supportsNoClaimRestoreMode() {
    return true;
  }

  @Override
  public boolean supportsSavepointFormat(SavepointFormatType format) {
    return true;
  }
}
