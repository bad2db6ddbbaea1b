package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.backend.KeyedBackendHarness.Format;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.StringValueSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.types.StringValue;
import org.apache.flink.util.function.FunctionWithException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Behaviour of Flink's RocksDB backend that its contract tests do not specify. Each scenario runs
/// on both backends.
class RocksDbBackendSemanticsTest {
  private static final String TIMER_FACTORY = "state.backend.rocksdb.timer-service.factory";

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"HEAP, false", "ROCKSDB, true"})
  void operatorsMustCopyKeysForHeapTimers(String timerFactory, boolean expected) throws Exception {
    assertOnBothBackends(
        Map.of(TIMER_FACTORY, timerFactory),
        subtasks -> subtasks.selectKey("key").isSafeToReuseKVState(),
        expected);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void keepsHeapTimerRemovedAfterObjectReuse(boolean fired) throws Exception {
    assertOnBothBackends(
        Map.of(TIMER_FACTORY, "HEAP"),
        subtasks -> {
          var timers = createTimerQueue(subtasks);
          timers.add(new TimerHeapInternalTimer<>(1, "key", new StringValue("removed")));
          timers.add(new TimerHeapInternalTimer<>(2, "key", new StringValue("retained")));
          subtasks.takeSnapshot(Format.CANONICAL);
          var removed = new TimerHeapInternalTimer<>(1, "key", new StringValue("removed"));
          if (fired) {
            removed = timers.poll();
          } else {
            timers.remove(removed);
          }
          removed.getNamespace().setValue("reused");
          subtasks.start(
              KeyedBackendHarness.createRocksDbBackend(),
              1,
              subtasks.takeSnapshot(Format.CANONICAL));
          return createTimerQueue(subtasks).poll().getNamespace().getValue();
        },
        "retained");
  }

  @ParameterizedTest
  @CsvSource({"false, CHECKPOINT", "false, NATIVE", "true, NATIVE"})
  void rocksDbBackendReuploadsFilesOfClaimedFullSnapshot(String incremental, Format format)
      throws Exception {
    Configuration config =
        Configuration.fromMap(Map.of("execution.checkpointing.incremental", incremental));
    try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, new AtomicLong())) {
      subtasks.start(new StatewardBackend(config), 1, List.of());
      getMap(subtasks, "key", false).put(1, "value");
      List<KeyedStateHandle> full = subtasks.takeSnapshot(format);
      assertThat(((IncrementalRemoteKeyedStateHandle) full.getFirst()).getSharedState()).isEmpty();

      subtasks.start(KeyedBackendHarness.createRocksDbBackend(), 1, full);
      List<KeyedStateHandle> next = subtasks.takeSnapshot(Format.CHECKPOINT);
      assertThat(((IncrementalRemoteKeyedStateHandle) next.getFirst()).getSharedState())
          .isNotEmpty()
          .noneMatch(file -> file.getHandle() instanceof RelativeFileStateHandle);
      full.getFirst().discardState();
      subtasks.start(KeyedBackendHarness.createRocksDbBackend(), 1, next);
      assertThat(getMap(subtasks, "key", false).get(1)).isEqualTo("value");
    }
  }

  @Test
  void getKeysComparesNamespacesByTheirBytes() throws Exception {
    assertOnBothBackends(
        Map.of(),
        subtasks -> {
          // StringBuilder does not override equals.
          var namespaces = new KryoSerializer<>(StringBuilder.class, new SerializerConfigImpl());
          var descriptor = new ValueStateDescriptor<>("value", Types.INT);
          subtasks
              .selectKey("first")
              .getPartitionedState(new StringBuilder("1"), namespaces, descriptor)
              .update(1);
          subtasks
              .selectKey("second")
              .getPartitionedState(new StringBuilder("2"), namespaces, descriptor)
              .update(2);
          try (Stream<String> keys =
              subtasks.selectKey("first").getKeys("value", new StringBuilder("2"))) {
            return keys.toList();
          }
        },
        List.of("second"));
  }

  @ParameterizedTest
  @CsvSource({"false, 1", "true, 2"})
  void mapViewsBindTheCurrentKeyAtTheSamePoint(boolean hasTtl, int expectedFromKeys)
      throws Exception {
    assertOnBothBackends(
        Map.of(),
        subtasks -> {
          MapState<Integer, String> map = getMap(subtasks, "first", hasTtl);
          map.put(1, "value");
          Iterable<Map.Entry<Integer, String>> entries = map.entries();
          Iterable<Integer> keys = map.keys();
          getMap(subtasks, "second", hasTtl).put(2, "value");
          return List.of(entries.iterator().next().getKey(), keys.iterator().next());
        },
        List.of(2, expectedFromKeys));
  }

  @ParameterizedTest
  @CsvSource({"false, null", "true, NoSuchElementException"})
  void matchesNextOnExhaustedMapIterator(boolean hasTtl, String expected) throws Exception {
    assertOnBothBackends(
        Map.of(),
        subtasks -> {
          MapState<Integer, String> map = getMap(subtasks, "key", hasTtl);
          return Stream.of(map.iterator(), map.keys().iterator(), map.values().iterator())
              .map(RocksDbBackendSemanticsTest::describeNext)
              .toList();
        },
        List.of(expected, expected, expected));
  }

  @ParameterizedTest
  @CsvSource({"false, null", "true, value"})
  void matchesValueOfRemovedMapEntry(boolean hasTtl, String expected) throws Exception {
    assertOnBothBackends(
        Map.of(),
        subtasks -> {
          MapState<Integer, String> map = getMap(subtasks, "key", hasTtl);
          map.put(1, "value");
          var iterator = map.iterator();
          var entry = iterator.next();
          iterator.remove();
          return String.valueOf(entry.getValue());
        },
        expected);
  }

  /// The map is larger than one batch in bytes, but has fewer rows than Flink's iterator reads
  /// ahead.
  @ParameterizedTest
  @ValueSource(strings = {"insert", "update", "remove", "clear"})
  void mapIteratorIgnoresLaterChangesWithLargeValues(String change) throws Exception {
    int valueLength = 1 << 20;
    assertOnBothBackends(
        Map.of(),
        subtasks -> {
          MapState<Integer, String> map = getMap(subtasks, "key", false);
          for (int i = 0; i < 10; i++) {
            map.put(i, "x".repeat(valueLength));
          }
          List<Integer> lengths = new ArrayList<>();
          for (String value : map.values()) {
            lengths.add(value.length());
            switch (change) {
              case "insert" -> map.put(10, "inserted");
              case "update" -> map.put(9, "updated");
              case "remove" -> map.remove(9);
              default -> map.clear();
            }
          }
          return lengths;
        },
        Collections.nCopies(10, valueLength));
  }

  /// This test and the next cover documented differences.
  @Test
  void removingTheCurrentEntryThroughTheMapSkipsNoEntry() throws Exception {
    assertThat(countIteratedEntries(KeyedBackendHarness.createRocksDbBackend(), 130, true))
        .isEqualTo(129);
    assertThat(countIteratedEntries(KeyedBackendHarness.createStatewardBackend("16m"), 130, true))
        .isEqualTo(130);
  }

  @Test
  void returnsEntryAppendedAfterFullWindow() throws Exception {
    assertThat(countIteratedEntries(KeyedBackendHarness.createRocksDbBackend(), 128, false))
        .isEqualTo(128);
    assertThat(countIteratedEntries(KeyedBackendHarness.createStatewardBackend("16m"), 128, false))
        .isEqualTo(129);
  }

  /// @param removes whether to remove each returned entry, or else to add one at the end
  private int countIteratedEntries(StateBackend backend, int entryCount, boolean removes)
      throws Exception {
    try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, new AtomicLong())) {
      subtasks.start(backend, 1, List.of());
      MapState<Integer, String> map = getMap(subtasks, "key", false);
      for (int i = 0; i < entryCount; i++) {
        map.put(i, "value");
      }
      int iteratedCount = 0;
      for (int key : map.keys()) {
        iteratedCount++;
        if (removes) {
          map.remove(key);
        } else {
          map.put(entryCount, "appended");
        }
      }
      return iteratedCount;
    }
  }

  private void assertOnBothBackends(
      Map<String, String> options,
      FunctionWithException<KeyedBackendHarness, Object, Exception> scenario,
      Object expected)
      throws Exception {
    Configuration config = Configuration.fromMap(options);
    for (StateBackend backend :
        List.of(
            new EmbeddedRocksDBStateBackend().configure(config, getClass().getClassLoader()),
            new StatewardBackend(config))) {
      try (KeyedBackendHarness subtasks = new KeyedBackendHarness(directory, new AtomicLong())) {
        subtasks.start(backend, 1, List.of());
        assertThat(scenario.apply(subtasks)).as(backend.getName()).isEqualTo(expected);
      }
    }
  }

  private static String describeNext(Iterator<?> iterator) {
    try {
      return String.valueOf(iterator.next());
    } catch (NoSuchElementException e) {
      return e.getClass().getSimpleName();
    }
  }

  private static MapState<Integer, String> getMap(
      KeyedBackendHarness subtasks, String key, boolean hasTtl) throws Exception {
    var descriptor = new MapStateDescriptor<>("map", Types.INT, Types.STRING);
    if (hasTtl) {
      descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofHours(1)).build());
    }
    return subtasks.getState(key, "namespace", descriptor);
  }

  private static KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<String, StringValue>>
      createTimerQueue(KeyedBackendHarness subtasks) {
    return subtasks
        .selectKey("key")
        .create(
            "timers",
            new TimerSerializer<>(StringSerializer.INSTANCE, StringValueSerializer.INSTANCE));
  }
}
