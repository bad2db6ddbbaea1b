package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.backend.KeyedBackendHarness.Format;
import io.stateward.flink.backend.TtlOverrides.StateDescription;
import io.stateward.state.Ttl;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.state.StateBackend;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TtlOverridesTest {
  private static final String TTL_PREFIX = "state.backend.stateward.ttl.";
  private static final String REFRESH_PREFIX = "state.backend.stateward.refresh-on-read.";

  /// The id that Flink gives an operator with the uid `dedup`.
  private static final String DEDUP_ID = "5a872f3a73b9dad53994e3e6e14f16e6";

  private static final Ttl HOUR = Ttl.of(Duration.ofHours(1));
  private static final StateDescription KEEP_FIRST_STATE =
      new StateDescription(DEDUP_ID, "Deduplicate[3]", true, "deduplicate-state", true, true);
  private static final StateDescription KEEP_LAST_STATE =
      new StateDescription(
          "ab".repeat(16), "Deduplicate[7]", true, "deduplicate-state", false, false);

  @TempDir Path directory;

  private final AtomicLong clock = new AtomicLong();

  @Test
  void selectsOperatorByUidNameOrId() {
    for (String operator :
        List.of(
            "",
            "dedup/",
            "Deduplicate[3]/",
            DEDUP_ID + "/",
            DEDUP_ID.substring(0, 6).toUpperCase(Locale.ROOT) + "/")) {
      assertThat(
              parseSettings(Map.of(TTL_PREFIX + operator + "deduplicate-state", "2 d"))
                  .resolveTtl(KEEP_FIRST_STATE, HOUR.refreshedOnRead()))
          .isEqualTo(Ttl.of(Duration.ofDays(2)).refreshedOnRead());
    }
    TtlOverrides other =
        parseSettings(
            Map.of(TTL_PREFIX + "other/deduplicate-state", "2 d", REFRESH_PREFIX + "seen", "true"));
    assertThat(other.resolveTtl(KEEP_FIRST_STATE, HOUR)).isEqualTo(HOUR);
    assertThat(other.findUnmatchedKeys(List.of(KEEP_FIRST_STATE)))
        .containsExactly(TTL_PREFIX + "other/deduplicate-state", REFRESH_PREFIX + "seen");
  }

  @Test
  void rejectsAmbiguousTtlButAllowsAmbiguousRefresh() {
    assertThat(
            parseSettings(Map.of(REFRESH_PREFIX + "deduplicate-state", "TRUE"))
                .findValidationErrors(List.of(KEEP_FIRST_STATE, KEEP_LAST_STATE)))
        .isEmpty();
    assertThat(
            parseSettings(Map.of(TTL_PREFIX + "deduplicate-state", "1 h"))
                .findValidationErrors(List.of(KEEP_FIRST_STATE, KEEP_LAST_STATE)))
        .singleElement()
        .asString()
        .contains("several operators", "abababab/deduplicate-state (Deduplicate[7])");
  }

  @ParameterizedTest
  @CsvSource({
    "true, deduplicate-state, true, false",
    "true, already-emitted-state-boolean, true, false",
    "true, deduplicate-state, false, true",
    "true, waiting-to-emit-on-timer, false, true",
    "false, window-contents, false, true",
    "false, totals, false, false"
  })
  void rejectsTtlOnStateThatOperatorRequires(
      boolean sql, String name, boolean isBooleanValueState, boolean rejected) {
    StateDescription state =
        new StateDescription(DEDUP_ID, "operator", sql, name, false, isBooleanValueState);
    TtlOverrides settings = parseSettings(Map.of(TTL_PREFIX + name, "1h"));
    assertThat(settings.findValidationErrors(List.of(state))).hasSize(rejected ? 1 : 0);
    if (rejected) {
      assertThatThrownBy(() -> settings.resolveTtl(state, null))
          .hasMessageContainingAll(name, "changes the operator's results");
    } else {
      assertThat(settings.resolveTtl(state, null)).isEqualTo(HOUR);
    }
  }

  @Test
  void reportsInvalidSettings() {
    assertThatThrownBy(() -> parseSettings(Map.of(TTL_PREFIX + "seen", "soon")))
        .hasMessageContainingAll(TTL_PREFIX + "seen", "a duration");
    assertThatThrownBy(() -> parseSettings(Map.of(REFRESH_PREFIX + "seen", "yes")))
        .hasMessageContaining("true or false");
    assertThat(
            parseSettings(Map.of(REFRESH_PREFIX + "deduplicate-state", "true"))
                .findValidationErrors(List.of(KEEP_LAST_STATE)))
        .singleElement()
        .asString()
        .contains("without a TTL");
  }

  @Test
  void togglesTtlAndPreservesDeclaredStateSemantics() throws Exception {
    var descriptor = new ListStateDescriptor<>("list", StringSerializer.INSTANCE);
    try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, clock)) {
      subtasks.start(KeyedBackendHarness.createRocksDbBackend(), 1, List.of());
      subtasks.getState("old", "", descriptor).add("a");
      subtasks.getState("kept", "", descriptor).add("b");
      subtasks.start(
          createBackend(Map.of(TTL_PREFIX + "list", "1 s")),
          1,
          subtasks.takeSnapshot(Format.CHECKPOINT));
      assertThat(subtasks.getState("old", "", descriptor).get()).containsExactly("a");
      clock.set(1000);
      assertThat(subtasks.getState("old", "", descriptor).get()).isNull();
      descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(1)).build());
      subtasks.start(
          createBackend(Map.of(TTL_PREFIX + "list", "0")),
          1,
          subtasks.takeSnapshot(Format.CANONICAL));
      assertThat(subtasks.getState("kept", "", descriptor).get()).containsExactly("b");
    }
  }

  @Test
  void failsSecondOperatorThatMatchesTtlSetting() throws Exception {
    var descriptor = new ValueStateDescriptor<>("seen", StringSerializer.INSTANCE);
    StateBackend backend = createBackend(Map.of(TTL_PREFIX + "seen", "1 s"));
    try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, clock)) {
      subtasks.operator = "Filter_" + DEDUP_ID + "_(1/1)";
      subtasks.start(backend, 1, List.of());
      subtasks.getState("key", "", descriptor);
      var first = subtasks.backends.removeFirst();
      subtasks.operator = "Filter_" + "ab".repeat(16) + "_(1/1)";
      subtasks.start(backend, 1, List.of());
      subtasks.backends.add(first);
      assertThatThrownBy(() ->
              subtasks
                  .backends
                  .getFirst()
                  .getOrCreateKeyedState(StringSerializer.INSTANCE, descriptor))
          .hasMessageContainingAll("several operators", DEDUP_ID.substring(0, 8), "abababab");
    }
  }

  @Test
  void metricsCountExpiredRows() throws Exception {
    Map<String, Gauge<?>> gauges = new HashMap<>();
    var descriptor = new ValueStateDescriptor<>("seen", StringSerializer.INSTANCE);
    try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, clock)) {
      subtasks.metrics =
          new UnregisteredMetricsGroup() {
            @Override
            public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
              gauges.put(name, gauge);
              return gauge;
            }

            @Override
            public MetricGroup addGroup(String name) {
              return this;
            }

            @Override
            public MetricGroup addGroup(String key, String value) {
              return this;
            }
          };
      subtasks.start(createBackend(Map.of(TTL_PREFIX + "seen", "1 h")), 1, List.of());
      for (String key : List.of("a", "b", "c")) {
        subtasks.getState(key, "", descriptor).update(key);
      }
      subtasks.takeSnapshot(Format.CHECKPOINT);
      assertThat((Long) gauges.get("bytesOnDisk").getValue()).isPositive();
      clock.set(HOUR.millis());
      assertThat(subtasks.getState("a", "", descriptor).value()).isNull();
      ((KeyedBackend<String>) subtasks.selectKey("a")).getStore().compact();
      assertThat(
              Stream.of("expiredOnRead", "reclaimed", "bytesOnDisk", "liveReads", "expiredReads")
                  .map(name -> (Long) gauges.get(name).getValue()))
          .containsExactly(1L, 2L, 0L, 0L, 1L);
    }
    assertThat(gauges.get("bytesOnDisk").getValue()).isEqualTo(0L);
  }

  private static TtlOverrides parseSettings(Map<String, String> config) {
    return TtlOverrides.from(Configuration.fromMap(config));
  }

  private static StateBackend createBackend(Map<String, String> config) {
    return new StatewardBackend(Configuration.fromMap(config));
  }
}
