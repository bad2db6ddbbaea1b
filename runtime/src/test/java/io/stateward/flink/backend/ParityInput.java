package io.stateward.flink.backend;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;

/// A source of seeded events, which emits only as many as the test has released.
///
/// Timestamps are unique and out of order, and no event is late. So a job's result does not depend
/// on thread scheduling or on where a snapshot is taken.
@SuppressWarnings("deprecation") // Only a SourceFunction can block without delaying checkpoints.
final class ParityInput implements SourceFunction<ParityInput.Event>, CheckpointedFunction {
  static final int EVENT_COUNT = 3_000;

  private static final long serialVersionUID = 1L;
  private static final int USER_COUNT = 50;
  private static final int MAX_DISORDER = 32;
  private static final Map<UUID, Gate> GATES = new ConcurrentHashMap<>();

  /// A mutable POJO, so that object reuse has an effect.
  public static final class Event {
    public int id;
    public String userName;
    public int category;
    public int amount;
    public long millis;
    public String payload;

    @Override
    public String toString() {
      return id + ":" + userName + ":" + amount + ":" + payload.hashCode();
    }
  }

  /// The test's side of a source.
  static final class Gate implements AutoCloseable {
    private final UUID id = UUID.randomUUID();
    private final Semaphore permits = new Semaphore(0);
    private final AtomicInteger emittedCount = new AtomicInteger();
    private int releasedCount;

    Gate() {
      GATES.put(id, this);
    }

    void releaseUpTo(int eventCount) {
      permits.release(eventCount - releasedCount);
      releasedCount = eventCount;
    }

    boolean isDrained() {
      return emittedCount.get() == releasedCount;
    }

    @Override
    public void close() {
      GATES.remove(id);
    }
  }

  private final UUID gateId;
  private final long seed;
  private transient ListState<Integer> storedIndex;
  private int nextIndex;
  private volatile boolean cancelled;

  ParityInput(Gate gate, long seed) {
    this.gateId = gate.id;
    this.seed = seed;
  }

  @Override
  public void run(SourceContext<Event> context) throws InterruptedException {
    Gate gate = GATES.get(gateId);
    while (nextIndex < EVENT_COUNT && !cancelled) {
      gate.permits.acquire();
      synchronized (context.getCheckpointLock()) {
        Event event = createEvent(nextIndex++);
        context.collectWithTimestamp(event, event.millis);
        if (nextIndex % 10 == 0) {
          context.emitWatermark(new Watermark((long) nextIndex * MAX_DISORDER - 1));
        }
      }
      gate.emittedCount.incrementAndGet();
    }
  }

  private Event createEvent(int index) {
    SplittableRandom random = new SplittableRandom(seed * EVENT_COUNT + index);
    Event event = new Event();
    event.id = index;
    // Skewed, so that some keys have long lists and maps, and others have gaps between sessions.
    event.userName = "user-" + random.nextInt(1 + random.nextInt(USER_COUNT));
    event.category = random.nextInt(4);
    event.amount = random.nextInt(1_000);
    event.millis = (index + random.nextLong(MAX_DISORDER)) * MAX_DISORDER + index % MAX_DISORDER;
    event.payload = Long.toHexString(random.nextLong()).repeat(random.nextInt(12));
    return event;
  }

  @Override
  public void cancel() {
    cancelled = true;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    storedIndex.update(List.of(nextIndex));
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    storedIndex =
        context.getOperatorStateStore().getListState(new ListStateDescriptor<>("index", Types.INT));
    storedIndex.get().forEach(index -> nextIndex = index);
  }
}
