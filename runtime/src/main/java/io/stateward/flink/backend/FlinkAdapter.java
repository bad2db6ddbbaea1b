package io.stateward.flink.backend;

import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metrics.LatencyTrackingStateConfig;
import org.apache.flink.runtime.state.metrics.MetricsTrackingStateFactory;
import org.apache.flink.runtime.state.ttl.TtlAwareSerializerSnapshot;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.apache.flink.util.ExceptionUtils;

/// The calls into Flink that differ between its releases 1.20 to 2.3.
///
/// The backend is compiled once, against the newest release. The JVM links a reference when it is
/// first executed, so a method here may name a newer API behind a check of the release. An API that
/// the newest release has removed is called by reflection. Every other class of the backend may use
/// only what all the releases have.
final class FlinkAdapter {
  /// Flink declares this option from 2.0.
  static final ConfigOption<Duration> PERIODIC_COMPACTION_TIME =
      ConfigOptions.key("state.backend.rocksdb.compaction.filter.periodic-compaction-time")
          .durationType()
          .defaultValue(Duration.ofDays(30));

  private static final String RELEASE = FlinkVersion.current().toString();
  private static final boolean IS_FLINK_1 = RELEASE.startsWith("1.");
  private static final boolean HAS_SIZE_TRACKING = !IS_FLINK_1 && !RELEASE.equals("2.0");

  private static final String LATENCY_TRACKING_FACTORY =
      "org.apache.flink.runtime.state.metrics.LatencyTrackingStateFactory";
  private static final String FLINK_1_HASH_PACKAGE =
      "org.apache.flink.shaded.guava31.com.google.common.hash.";

  private FlinkAdapter() {}

  /// Returns the argument for the copy constructor of [AbstractKeyedStateBackend], which is its
  /// only constructor with the same signature in every release. It is an empty heap backend, whose
  /// key context and tracking options Flink has initialized. It holds no resources of its own.
  static <K> AbstractKeyedStateBackend<K> createPrototype(
      ReadableConfig config, KeyedStateBackendParameters<K> parameters, TypeSerializer<K> keys)
      throws IOException {
    return new HashMapStateBackend()
        .configure(config, FlinkAdapter.class.getClassLoader())
        .createKeyedStateBackend(
            new KeyedStateBackendParametersImpl<>(
                parameters.getEnv(),
                parameters.getJobID(),
                parameters.getOperatorIdentifier(),
                keys,
                parameters.getNumberOfKeyGroups(),
                parameters.getKeyGroupRange(),
                parameters.getKvStateRegistry(),
                parameters.getTtlTimeProvider(),
                parameters.getMetricGroup(),
                List.of(),
                parameters.getCancelStreamRegistry()));
  }

  /// Wraps `state` in Flink's latency tracking and, from 2.1, size tracking, if they are enabled.
  @SuppressWarnings("unchecked") // The wrapper has the key type of the state that it wraps.
  static <K> InternalKvState<K, ?, ?> wrapWithTracking(
      InternalKvState<K, ?, ?> state,
      StateDescriptor<?, ?> descriptor,
      AbstractKeyedStateBackend<K> backend)
      throws Exception {
    LatencyTrackingStateConfig latency = backend.getLatencyTrackingStateConfig();
    if (HAS_SIZE_TRACKING) {
      return MetricsTrackingStateFactory.createStateAndWrapWithMetricsTrackingIfEnabled(
          state, backend, descriptor, latency, backend.getSizeTrackingStateConfig());
    }
    try {
      return (InternalKvState<K, ?, ?>)
          Class.forName(LATENCY_TRACKING_FACTORY)
              .getMethod(
                  "createStateAndWrapWithLatencyTrackingIfEnabled",
                  InternalKvState.class,
                  StateDescriptor.class,
                  LatencyTrackingStateConfig.class)
              .invoke(null, state, descriptor, latency);
    } catch (InvocationTargetException e) {
      ExceptionUtils.rethrowException(e.getTargetException());
      throw e;
    }
  }

  static boolean supportsAsyncState() {
    return !IS_FLINK_1;
  }

  /// Returns Flink's default adaptor, modified to release `backend` when the task ends.
  static <K> AsyncKeyedStateBackend<K> createAsyncBackend(AbstractKeyedStateBackend<K> backend) {
    return new AsyncKeyedStateBackendAdaptor<>(backend) {
      @Override
      public void close() throws IOException {
        backend.close();
      }

      @Override
      public void dispose() {
        backend.dispose();
      }
    };
  }

  /// Whether `state` is described in the form of ForSt's asynchronous backend.
  static boolean isAsyncState(StateMetaInfoSnapshot state) {
    return !IS_FLINK_1
        && state.getBackendStateType() == StateMetaInfoSnapshot.BackendStateType.KEY_VALUE_V2;
  }

  /// Removes the wrapper that Flink 2's compatibility check adds, and may then write to snapshots.
  static TypeSerializerSnapshot<?> unwrapTtlAwareSnapshot(TypeSerializerSnapshot<?> snapshot) {
    return !IS_FLINK_1 && snapshot instanceof TtlAwareSerializerSnapshot<?> wrapper
        ? wrapper.getOrinalTypeSerializerSnapshot()
        : snapshot;
  }

  /// Returns the periodic compaction time that the job has set in `ttl`. Where it has set none,
  /// Flink 1.20 returns a shared default strategy instead of null.
  @SuppressWarnings("ReferenceEquality") // The default is recognized by its identity.
  static Optional<Duration> findPeriodicCompactionTime(StateTtlConfig ttl) {
    var defaultStrategy =
        StateTtlConfig.newBuilder(Duration.ofDays(1))
            .build()
            .getCleanupStrategies()
            .getRocksdbCompactFilterCleanupStrategy();
    return Optional.ofNullable(ttl.getCleanupStrategies().getRocksdbCompactFilterCleanupStrategy())
        .filter(strategy -> strategy != defaultStrategy)
        .map(StateTtlConfig.RocksdbCompactFilterCleanupStrategy::getPeriodicCompactionTime);
  }

  /// Registers `stream` with `registry` until the result is closed. Flink has this from 2.0.
  static Closeable registerTemporarily(CloseableRegistry registry, Closeable stream)
      throws IOException {
    registry.registerCloseable(stream);
    return () -> registry.unregisterCloseable(stream);
  }

  /// Decodes the key group from the first `prefixBytes`, 1 or 2, of `key`. Flink has this from 2.0.
  static int extractKeyGroup(int prefixBytes, byte[] key) {
    int first = Byte.toUnsignedInt(key[0]);
    return prefixBytes == 1 ? first : (first << Byte.SIZE) | Byte.toUnsignedInt(key[1]);
  }

  /// Returns the id of an operator whose uid is `uid`: its 128-bit MurmurHash3.
  static byte[] hashOperatorUid(String uid) {
    if (!IS_FLINK_1) {
      return StreamGraphHasherV2.generateUserSpecifiedHash(uid);
    }
    try {
      Object function =
          Class.forName(FLINK_1_HASH_PACKAGE + "Hashing").getMethod("murmur3_128").invoke(null);
      Object hash =
          Class.forName(FLINK_1_HASH_PACKAGE + "HashFunction")
              .getMethod("hashBytes", byte[].class)
              .invoke(function, (Object) uid.getBytes(StandardCharsets.UTF_8));
      return (byte[])
          Class.forName(FLINK_1_HASH_PACKAGE + "HashCode").getMethod("asBytes").invoke(hash);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Flink " + RELEASE + " has no usable " + FLINK_1_HASH_PACKAGE, e);
    }
  }
}
