package io.stateward.flink.probe;

import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.backend.StateCompatibility;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.RootCauseFormatter;
import io.stateward.flink.probe.ProbeResult.Comparison;
import io.stateward.flink.probe.ProbeResult.CompatibilityResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.ttl.TtlAwareSerializerSnapshotWrapper;
import org.apache.flink.util.ExceptionUtils;

/// Resolves the schema compatibility of registered serializers with stored ones, as a state backend
/// does.
final class SerializerCompatibilityChecker {
  /// Flink 2.0 and earlier cannot enable or disable a state's TTL on restore, and lack
  /// `TtlAwareSerializerSnapshotWrapper`.
  private static final boolean MIGRATES_TTL =
      !FlinkHome.getBundledRelease().matches("1\\..*|2\\.0");

  private SerializerCompatibilityChecker() {}

  /// @param backend the `state.backend.type` that would restore the states
  static List<Comparison> compareSerializers(
      List<StateSchema> stored,
      List<StateSchema> registered,
      String backend,
      ClassLoader classLoader) {
    var comparisons = new ArrayList<Comparison>();
    for (int index = 0; index < stored.size(); index++) {
      StateSchema previous = stored.get(index);
      Optional<StateSchema> matchingState =
          registered.stream().filter(previous::hasSameName).findFirst();
      for (Map.Entry<String, byte[]> serializer : previous.serializers().entrySet()) {
        String role = serializer.getKey();
        Optional<byte[]> current =
            matchingState.flatMap(state -> Optional.ofNullable(state.serializers().get(role)));
        // Stateward's backend migrates a changed TTL also where Flink cannot.
        Optional<StateDescriptor.Type> statewardType =
            matchingState
                .filter(
                    _ -> !MIGRATES_TTL && backend.equals(StatewardBackendFactory.class.getName()))
                .filter(
                    state -> role.equals(StateSchema.VALUE) && state.kind().equals(previous.kind()))
                .flatMap(SerializerCompatibilityChecker::findKeyedStateType);
        try {
          CompatibilityResult result =
              DeserializationGuard.callGuarded(
                  classLoader,
                  () ->
                      checkCompatibility(
                          serializer.getValue(), current, statewardType, classLoader));
          comparisons.add(new Comparison(index, role, result, ""));
        } catch (Exception | LinkageError | StackOverflowError e) {
          boolean missing =
              ExceptionUtils.findThrowable(e, ClassNotFoundException.class).isPresent();
          CompatibilityResult result =
              missing ? CompatibilityResult.MISSING_CLASS : CompatibilityResult.UNKNOWN;
          comparisons.add(
              new Comparison(index, role, result, RootCauseFormatter.formatRootCause(e)));
        }
      }
    }
    return comparisons;
  }

  private static Optional<StateDescriptor.Type> findKeyedStateType(StateSchema state) {
    return Stream.of(StateDescriptor.Type.values())
        .filter(type -> type.name().equals(state.kind()))
        .findFirst();
  }

  /// Deserializes `stored` even if `registered` is empty, because a backend also reads the
  /// serializers of unregistered states.
  ///
  /// @param statewardType present to compare a state of that type by the rules of Stateward's
  ///   backend
  private static CompatibilityResult checkCompatibility(
      byte[] stored,
      Optional<byte[]> registered,
      Optional<StateDescriptor.Type> statewardType,
      ClassLoader classLoader)
      throws IOException {
    TypeSerializerSnapshot<Object> previous = readSerializerSnapshot(stored, classLoader);
    if (registered.isEmpty()) {
      return CompatibilityResult.UNUSED;
    }
    TypeSerializerSnapshot<Object> current = readSerializerSnapshot(registered.get(), classLoader);
    TypeSerializerSchemaCompatibility<?> compatibility =
        statewardType.isPresent()
            ? StateCompatibility.resolveStateCompatibility(statewardType.get(), current, previous)
            : toTtlAwareSnapshot(current).resolveSchemaCompatibility(toTtlAwareSnapshot(previous));
    if (compatibility.isIncompatible()) {
      return CompatibilityResult.INCOMPATIBLE;
    }
    return compatibility.isCompatibleAfterMigration()
        ? CompatibilityResult.MIGRATION
        : CompatibilityResult.COMPATIBLE;
  }

  private static <T> TypeSerializerSnapshot<T> toTtlAwareSnapshot(
      TypeSerializerSnapshot<T> snapshot) {
    return MIGRATES_TTL
        ? new TtlAwareSerializerSnapshotWrapper<>(snapshot).getTtlAwareSerializerSnapshot()
        : snapshot;
  }

  static TypeSerializerSnapshot<Object> readSerializerSnapshot(
      byte[] bytes, ClassLoader classLoader) throws IOException {
    return TypeSerializerSnapshotSerializationUtil.readSerializerSnapshot(
        new DataInputDeserializer(bytes), classLoader);
  }
}
