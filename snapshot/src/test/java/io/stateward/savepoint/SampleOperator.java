package io.stateward.savepoint;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/// Has one state of each kind. It writes them in two rounds, and after a restore reports their
/// entries in the format of [#getExpectedEntries()].
public final class SampleOperator extends AbstractStreamOperator<Long>
    implements OneInputStreamOperator<Long, Long>, Triggerable<String, VoidNamespace> {
  private static final long serialVersionUID = 1L;

  public static final int KEY_COUNT = 600;

  /// The index of the key with the largest state.
  public static final int HOT_KEY_INDEX = 7;

  public static final int HOT_ITEMS = 300;

  // An input is one of these offsets plus a key index.
  static final long FIRST_ROUND = 0;
  static final long SECOND_ROUND = KEY_COUNT;
  static final long REPORT = 2 * KEY_COUNT;
  static final long SLOW_ROUND = 3 * KEY_COUNT;

  static final AtomicLong PROCESSED_COUNT = new AtomicLong();
  static final Queue<String> RESTORED_ENTRIES = new ConcurrentLinkedQueue<>();

  private final HashMap<String, String> names;
  private transient ValueState<Long> total;
  private transient ListState<String> items;
  private transient MapState<String, Long> tags;
  private transient MapState<String, Long> marks;
  private transient InternalTimerService<VoidNamespace> timers;
  private transient ListState<Long> offsets;
  private transient ListState<String> members;
  private transient BroadcastState<String, Long> rules;

  /// @param names replacement state names, by default name
  SampleOperator(Map<String, String> names) {
    this.names = new HashMap<>(names);
  }

  static String getKey(long input) {
    return "user-" + input % KEY_COUNT;
  }

  /// Returns the expected entries after both rounds, each prefixed with its state name.
  public static Set<String> getExpectedEntries() {
    Set<String> lines = new TreeSet<>(Set.of("rules limit=5"));
    for (int keyIndex = 0; keyIndex < KEY_COUNT; keyIndex++) {
      String key = getKey(keyIndex);
      if (keyIndex % 3 != 0) {
        lines.add("total " + key + " " + (keyIndex + 1));
      }
      if (keyIndex % 5 != 0) {
        List<String> items = new ArrayList<>(List.of("first," + keyIndex));
        items.addAll(getSecondRoundItems(keyIndex));
        IntStream.range(0, items.size())
            .forEach(i -> lines.add("items " + key + " " + i + " " + items.get(i)));
      }
      lines.add("marks " + key + " first=" + keyIndex);
      lines.add("marks " + key + " second=" + keyIndex);
      lines.add("tags " + key + " second=" + keyIndex);
      lines.add("tags " + key + " nothing=null");
      lines.add("pages " + key + " home " + keyIndex);
      lines.add("pages " + key + " cart " + -keyIndex);
      if (keyIndex % 4 == 0) {
        lines.add("timer " + key + " " + (keyIndex + 1000));
      }
      if (keyIndex < 10) {
        lines.add("offsets " + keyIndex);
        lines.add("members " + key);
      }
    }
    return lines;
  }

  private static List<String> getSecondRoundItems(long keyIndex) {
    return IntStream.range(0, keyIndex == HOT_KEY_INDEX ? HOT_ITEMS : 1)
        .mapToObj(i -> "later-" + i)
        .toList();
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    OperatorStateStore store = context.getOperatorStateStore();
    offsets =
        store.getListState(new ListStateDescriptor<>(resolveStateName("offsets"), Types.LONG));
    members =
        store.getUnionListState(
            new ListStateDescriptor<>(resolveStateName("members"), Types.STRING));
    rules =
        store.getBroadcastState(
            new MapStateDescriptor<>(resolveStateName("rules"), Types.STRING, Types.LONG));
    offsets.get().forEach(offset -> RESTORED_ENTRIES.add("offsets " + offset));
    members.get().forEach(member -> RESTORED_ENTRIES.add("members " + member));
    rules
        .entries()
        .forEach(rule -> RESTORED_ENTRIES.add("rules " + rule.getKey() + "=" + rule.getValue()));
    rules.put("limit", 5L);
  }

  @Override
  public void open() throws Exception {
    total =
        getRuntimeContext()
            .getState(enableTtl(new ValueStateDescriptor<>(resolveStateName("total"), Types.LONG)));
    items =
        getRuntimeContext()
            .getListState(
                enableTtl(new ListStateDescriptor<>(resolveStateName("items"), Types.STRING)));
    marks =
        getRuntimeContext()
            .getMapState(
                enableTtl(
                    new MapStateDescriptor<>(resolveStateName("marks"), Types.STRING, Types.LONG)));
    tags =
        getRuntimeContext()
            .getMapState(
                new MapStateDescriptor<>(resolveStateName("tags"), Types.STRING, Types.LONG));
    timers = getInternalTimerService("due", VoidNamespaceSerializer.INSTANCE, this);
    // A second service, whose header in raw keyed state follows the first one's timers.
    getInternalTimerService("idle", VoidNamespaceSerializer.INSTANCE, this);
  }

  @Override
  public void processElement(StreamRecord<Long> record) throws Exception {
    long keyIndex = record.getValue() % KEY_COUNT;
    long round = record.getValue() - keyIndex;
    if (round == FIRST_ROUND) {
      writeFirstRound(keyIndex);
    } else if (round == SECOND_ROUND) {
      writeSecondRound(keyIndex);
    } else if (round == REPORT) {
      reportEntries(getKey(keyIndex));
    } else {
      Thread.sleep(5);
    }
    PROCESSED_COUNT.incrementAndGet();
  }

  private void writeFirstRound(long keyIndex) throws Exception {
    total.update(keyIndex);
    items.add("first," + keyIndex);
    tags.put("first", keyIndex);
    marks.put("first", keyIndex);
    tags.put("nothing", null);
    getPageState("home").update(keyIndex);
    if (keyIndex % 2 == 0) {
      timers.registerEventTimeTimer(VoidNamespace.INSTANCE, keyIndex + 1000);
    }
    if (keyIndex < 10) {
      offsets.add(keyIndex);
      members.add(getKey(keyIndex));
    }
  }

  /// Overwrites, appends to and deletes entries that the first round wrote to older files.
  private void writeSecondRound(long keyIndex) throws Exception {
    total.update(keyIndex % 3 == 0 ? null : keyIndex + 1);
    for (String item : getSecondRoundItems(keyIndex)) {
      items.add(item);
    }
    if (keyIndex % 5 == 0) {
      items.clear();
    }
    tags.remove("first");
    tags.put("second", keyIndex);
    marks.put("second", keyIndex);
    getPageState("cart").update(-keyIndex);
    if (keyIndex % 4 == 2) {
      timers.deleteEventTimeTimer(VoidNamespace.INSTANCE, keyIndex + 1000);
    }
  }

  private void reportEntries(String key) throws Exception {
    if (total.value() != null) {
      RESTORED_ENTRIES.add("total " + key + " " + total.value());
    }
    int index = 0;
    for (String item : items.get()) {
      RESTORED_ENTRIES.add("items " + key + " " + index++ + " " + item);
    }
    tags.entries()
        .forEach(
            tag -> RESTORED_ENTRIES.add("tags " + key + " " + tag.getKey() + "=" + tag.getValue()));
    marks
        .entries()
        .forEach(mark ->
            RESTORED_ENTRIES.add("marks " + key + " " + mark.getKey() + "=" + mark.getValue()));
    for (String page : List.of("home", "cart")) {
      if (getPageState(page).value() != null) {
        RESTORED_ENTRIES.add("pages " + key + " " + page + " " + getPageState(page).value());
      }
    }
  }

  /// Returns a state with a string key and a string namespace, whose stored keys include lengths.
  private ValueState<Long> getPageState(String namespace) throws Exception {
    return getPartitionedState(
        namespace,
        StringSerializer.INSTANCE,
        new ValueStateDescriptor<>(resolveStateName("pages"), Types.LONG));
  }

  @Override
  public void onEventTime(InternalTimer<String, VoidNamespace> timer) {
    RESTORED_ENTRIES.add("timer " + timer.getKey() + " " + timer.getTimestamp());
  }

  @Override
  public void onProcessingTime(InternalTimer<String, VoidNamespace> timer) {
    throw new AssertionError("unexpected processing-time timer");
  }

  static <D extends StateDescriptor<?, ?>> D enableTtl(D descriptor) {
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    return descriptor;
  }

  private String resolveStateName(String state) {
    return names.getOrDefault(state, state);
  }
}
