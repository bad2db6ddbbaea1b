package io.stateward.flink.probe;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;

/// Loads the state backend of a trial restore.
final class TrialBackendLoader {
  /// By the value of `state.backend.type`.
  private static final Map<String, Future<StateBackend>> BACKENDS = new ConcurrentHashMap<>();

  private TrialBackendLoader() {}

  /// Starts to load the backend of `request` in a thread, unless an earlier request has.
  static Future<StateBackend> startLoading(TrialRequest request) {
    return BACKENDS.computeIfAbsent(
        request.backend(),
        name -> {
          var backend = new FutureTask<>(() -> loadBackend(name));
          Thread.ofPlatform().daemon().start(backend);
          return backend;
        });
  }

  /// Loads the backend without the job's options, which name its real directories. It then opens an
  /// empty instance, so that a missing native library is not attributed to the stored rows.
  private static StateBackend loadBackend(String name) throws Exception {
    ClassLoader classLoader = TrialBackendLoader.class.getClassLoader();
    var configuration = new Configuration();
    configuration.set(StateBackendOptions.STATE_BACKEND, name);
    StateBackend backend =
        StateBackendLoader.loadStateBackendFromConfig(configuration, classLoader, null);
    new KeyedTrialBackend(
            backend, ProbeEnvironment.createEmpty(), LongSerializer.INSTANCE, 1, List.of())
        .close();
    return backend;
  }
}
