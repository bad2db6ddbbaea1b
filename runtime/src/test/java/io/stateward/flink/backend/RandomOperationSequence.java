package io.stateward.flink.backend;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.StateTtlConfig.StateVisibility;
import org.apache.flink.api.common.state.StateTtlConfig.UpdateType;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;

/// Seeded operations on every kind of state, with and without each kind of TTL, and on timers. Two
/// instances with the same seed perform the same operations, so their results can be compared.
///
/// Background cleanup is disabled, since its timing is not part of the contract.
final class RandomOperationSequence {
  private static final List<KeyedStateKind> KINDS = List.of(KeyedStateKind.values());
  static final List<StateTtlConfig> TTLS = createTtlConfigs();

  private final KeyedBackendHarness subtasks;
  private final Random random;
  private final Coverage coverage;
  private final Map<
          AbstractKeyedStateBackend<String>,
          KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<String, String>>>
      timers = new HashMap<>();

  /// @param ttls those of [#TTLS] that states have
  /// @param allowsEqualTimestamps whether a key's timers in two namespaces may have the same
  ///   timestamp. Heap queues, including Flink's, return those in an unspecified order
  record Coverage(List<StateTtlConfig> ttls, boolean allowsEqualTimestamps) {
    static final Coverage ALL = new Coverage(TTLS, true);
  }

  RandomOperationSequence(KeyedBackendHarness subtasks, long seed, Coverage coverage) {
    this.coverage = coverage;
    this.subtasks = subtasks;
    this.random = new Random(seed);
  }

  private static List<StateTtlConfig> createTtlConfigs() {
    List<StateTtlConfig> ttls = new ArrayList<>(List.of(StateTtlConfig.DISABLED));
    for (UpdateType update : List.of(UpdateType.OnCreateAndWrite, UpdateType.OnReadAndWrite)) {
      for (StateVisibility visibility : StateVisibility.values()) {
        ttls.add(
            StateTtlConfig.newBuilder(Duration.ofMillis(1500))
                .setUpdateType(update)
                .setStateVisibility(visibility)
                .disableCleanupInBackground()
                .build());
      }
    }
    return ttls;
  }

  /// Performs one operation, and returns its observable result.
  String runOperation() throws Exception {
    subtasks.clock.addAndGet(random.nextInt(3));
    String key = "k".repeat(random.nextInt(3)) + random.nextInt(3);
    String namespace = "n" + random.nextInt(2);
    if (random.nextInt(5) == 0) {
      return runTimerOperation(key, namespace);
    }
    KeyedStateKind kind = KINDS.get(random.nextInt(KINDS.size()));
    int ttl = TTLS.indexOf(coverage.ttls().get(random.nextInt(coverage.ttls().size())));
    State state =
        subtasks.getState(key, namespace, kind.createDescriptor(kind + "-" + ttl, TTLS.get(ttl)));
    String text = random.nextInt(40) + ",";
    int action = random.nextInt(20);
    if (action < 8) {
      kind.addValue(state, text);
    } else if (action < 14) {
      return kind + "-" + ttl + " " + kind.readContents(state);
    } else if (action < 15) {
      state.clear();
    } else if (action < 17 && kind.supportsMerging()) {
      KeyedStateKind.mergeNamespaces(state, namespace, List.of("n0", "n1", "n2"));
    } else {
      return runKindSpecificOperation(state, text, ttl == 0);
    }
    return "";
  }

  @SuppressWarnings("unchecked")
  private String runKindSpecificOperation(State state, String text, boolean withoutTtl)
      throws Exception {
    return switch (state) {
      case ValueState<?> value -> {
        value.update(null);
        yield "";
      }
      case ListState<?> list -> {
        String result = list.get() == null ? "absent" : "present";
        ((ListState<String>) list).update(Collections.nCopies(random.nextInt(3), text));
        yield result;
      }
      case MapState<?, ?> map -> runMapOperation((MapState<String, String>) map, text, withoutTtl);
      default -> "";
    };
  }

  private String runMapOperation(MapState<String, String> map, String text, boolean withoutTtl)
      throws Exception {
    StringBuilder result = new StringBuilder().append(map.contains(text)).append(map.get(text));
    switch (random.nextInt(4)) {
      case 0 -> map.put(text, null);
      case 1 -> map.remove(text);
      case 2 -> {
        // More than an iterator reads ahead.
        for (int i = random.nextInt(10) == 0 ? 300 : 5; i > 0; i--) {
          map.put(text + i, text);
        }
      }
      default -> {
        for (var entries = map.iterator(); entries.hasNext(); ) {
          Map.Entry<String, String> entry = entries.next();
          result.append(entry.getKey()).append(entry.getValue());
          switch (random.nextInt(8)) {
            case 0 -> entry.setValue(text);
            case 1 -> map.put(random.nextInt(40) + ",", text);
            case 2 -> {
              if (withoutTtl) {
                entries.remove();
              }
            }
            default -> {}
          }
        }
      }
    }
    return withoutTtl ? result.append(map.isEmpty()).toString() : result.toString();
  }

  private String runTimerOperation(String key, String namespace) {
    var queue =
        timers.computeIfAbsent(
            subtasks.selectKey(key),
            backend ->
                backend.create(
                    "timers",
                    new TimerSerializer<>(StringSerializer.INSTANCE, StringSerializer.INSTANCE)));
    // Timers of different keys never have equal timestamps, since their order would be unspecified.
    long time = (random.nextInt(60) - 10) * 1000L + Math.floorMod(key.hashCode(), 1000);
    time += coverage.allowsEqualTimestamps() || namespace.equals("n0") ? 0 : 100_000;
    var timer = new TimerHeapInternalTimer<>(time, key, namespace);
    switch (random.nextInt(6)) {
      case 0 -> {
        return String.valueOf(queue.poll());
      }
      case 1 -> queue.remove(timer);
      default -> queue.add(timer);
    }
    return queue.peek() + " of " + queue.size();
  }
}
