package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.backend.KeyedBackendHarness.Format;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Each behaviour that Flink's `TtlStateTestBase` checks, on the store's own TTL rules. As there,
/// most steps are followed by a snapshot and a restore.
@ParameterizedClass
@EnumSource(KeyedStateKind.class)
class TtlBehaviourTest {
  private final KeyedStateKind kind;
  private final AtomicLong clock = new AtomicLong();
  private KeyedBackendHarness subtasks;
  private StateTtlConfig ttl = newTtlBuilder().build();
  private String key = "key";
  private String namespace = "namespace";
  private int restoreCount;

  TtlBehaviourTest(KeyedStateKind kind) {
    this.kind = kind;
  }

  @BeforeEach
  void startSubtasks(@TempDir Path directory) throws Exception {
    subtasks = new KeyedBackendHarness(directory, clock);
    restoreSubtasks(List.of());
  }

  @AfterEach
  void stopSubtasks() throws Exception {
    subtasks.close();
  }

  @Test
  void absentStateIsEmpty() throws Exception {
    assertThat(readAt(0)).isEmpty();
  }

  @Test
  void expiresOneTtlAfterTheLastWriteAndIsClearedOnAccess() throws Exception {
    addAt(0, "a");
    assertThat(readAt(20)).isEqualTo("a");
    addAt(50, "b");
    assertThat(readAt(149))
        .isEqualTo(
            kind == KeyedStateKind.REDUCING || kind == KeyedStateKind.AGGREGATING ? "ab" : "b");
    addAt(150, "c");
    assertThat(readAt(249)).isEqualTo("c");
    assertThat(readAt(250)).isEmpty();
    assertThat(subtasks.readRows()).isEmpty();
  }

  @Test
  void relaxedVisibilityReturnsExpiredStateOnce() throws Exception {
    ttl = newTtlBuilder().returnExpiredIfNotCleanedUp().build();
    addAt(0, "a");
    assertThat(readAt(120)).isEqualTo("a");
    assertThat(subtasks.readRows()).isEmpty();
    assertThat(readAt(120)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void refreshesOnRead(boolean relaxed) throws Exception {
    var builder = newTtlBuilder().updateTtlOnReadAndWrite();
    ttl = (relaxed ? builder.returnExpiredIfNotCleanedUp() : builder).build();
    addAt(0, "a");
    assertThat(readAt(50)).isEqualTo("a");
    assertThat(readAt(120)).isEqualTo("a");
    assertThat(readAt(220)).isEqualTo(relaxed ? "a" : "");
    assertThat(subtasks.readRows()).isEmpty();
  }

  @Test
  void doesNotExpireIfExpiryTimeOverflows() throws Exception {
    ttl = StateTtlConfig.newBuilder(Duration.ofMillis(Long.MAX_VALUE)).build();
    addAt(10, "a");
    assertThat(readAt(50)).isEqualTo("a");
  }

  @Test
  void omitsExpiredValuesWhenMergingNamespaces() throws Exception {
    Assumptions.assumeTrue(kind.supportsMerging());
    for (String source : List.of("1", "2", "3")) {
      namespace = source;
      addAt(60L * Long.parseLong(source), source);
    }
    clock.set(200);
    KeyedStateKind.mergeNamespaces(getState(), "target", List.of("1", "2", "3", "absent"));
    assertThat(readAt(200)).isEmpty();
    namespace = "target";
    assertThat(readAt(200)).isEqualTo("23");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void expiresKeysAndNamespacesIndependently(boolean byKey) throws Exception {
    Consumer<String> selectId = byKey ? id -> key = id : id -> namespace = id;
    selectId.accept("early");
    addAt(0, "a");
    selectId.accept("late");
    addAt(50, "b");
    assertThat(readAt(120)).isEqualTo("b");
    selectId.accept("early");
    assertThat(readAt(120)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"false, false, false", "true, false, true", "true, true, false"})
  void omitsInvisibleExpiredRowsFromSavepoints(
      boolean relaxed, boolean cleanFullSnapshots, boolean retained) throws Exception {
    var builder = relaxed ? newTtlBuilder().returnExpiredIfNotCleanedUp() : newTtlBuilder();
    ttl = (cleanFullSnapshots ? builder.cleanupFullSnapshot() : builder).build();
    addAt(0, "a");
    key = "late";
    addAt(10, "b");
    addAt(50, "c");
    clock.set(120);
    getState();
    subtasks.keepsExpiredRows = false;
    restoreSubtasks(subtasks.takeSnapshot(Format.CANONICAL));
    // With the clock set back, only the rows that the savepoint omitted are missing.
    boolean expiresInPart = kind == KeyedStateKind.LIST || kind == KeyedStateKind.MAP;
    assertThat(readAt(60))
        .isEqualTo(kind == KeyedStateKind.VALUE || (expiresInPart && !retained) ? "c" : "bc");
    key = "key";
    assertThat(readAt(60)).isEqualTo(retained ? "a" : "");
  }

  @ParameterizedTest
  @EnumSource(Format.class)
  void appliesLongerTtlBeforeReclaimingRestoredRows(Format format) throws Exception {
    ttl = StateTtlConfig.newBuilder(Duration.ofMillis(100)).build();
    kind.addValue(getState(), "a");
    List<KeyedStateHandle> snapshot = subtasks.takeSnapshot(format);
    subtasks.stop();
    clock.set(500);
    restoreSubtasks(snapshot);
    ((KeyedBackend<String>) subtasks.selectKey(key)).getStore().compact();
    ttl = StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();
    assertThat(readAt(999)).isEqualTo("a");
    assertThat(readAt(1000)).isEmpty();
  }

  @Test
  void excludesLaterWritesFromSnapshot() throws Exception {
    addAt(50, "a");
    var snapshot = subtasks.startSnapshot(Format.CHECKPOINT);
    clock.set(140);
    kind.addValue(getState(), "b");
    restoreSubtasks(snapshot.call());
    assertThat(readAt(140)).isEqualTo("a");
    assertThat(readAt(150)).isEmpty();
  }

  @Test
  void supportsDisablingAndReenablingTtl() throws Exception {
    addAt(0, "a");
    ttl = StateTtlConfig.DISABLED;
    assertThat(readAt(1000)).isEqualTo("a");
    ttl = newTtlBuilder().build();
    assertThat(readAt(2000)).isEqualTo("a");
    assertThat(readAt(2099)).isEqualTo("a");
    assertThat(readAt(2100)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void compactionReclaimsUnlessCleanUpIsDisabled(boolean enabled) throws Exception {
    ttl =
        enabled
            ? StateTtlConfig.newBuilder(Duration.ofMillis(100)).build()
            : newTtlBuilder().build();
    addAt(0, "a");
    key = "other";
    addAt(50, "b");
    getState();
    clock.set(100);
    ((KeyedBackend<String>) subtasks.selectKey(key)).getStore().compact();
    assertThat(subtasks.readRows()).hasSize(enabled ? 1 : 2);
  }

  private static StateTtlConfig.Builder newTtlBuilder() {
    return StateTtlConfig.newBuilder(Duration.ofMillis(100)).disableCleanupInBackground();
  }

  private State getState() throws Exception {
    return subtasks.getState(key, namespace, kind.createDescriptor("state", ttl));
  }

  private void addAt(long time, String text) throws Exception {
    clock.set(time);
    kind.addValue(getState(), text);
    restoreSubtasks(subtasks.takeSnapshot(Format.selectRoundRobin(restoreCount++)));
  }

  private String readAt(long time) throws Exception {
    clock.set(time);
    String content = kind.readContents(getState());
    restoreSubtasks(subtasks.takeSnapshot(Format.selectRoundRobin(restoreCount++)));
    return content;
  }

  private void restoreSubtasks(List<KeyedStateHandle> handles) throws Exception {
    subtasks.start(KeyedBackendHarness.createStatewardBackend("8m"), 1, handles);
  }
}
