package io.stateward.flink.backend;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyExtractorFunction;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.PriorityComparator;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueSet;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/// Timers that are served from the Java heap, for `timer-service.factory: HEAP`.
///
/// Changes are written to the stored queue in batches, and before each snapshot. So a timer that is
/// added and removed within one batch is never serialized, and snapshots are the same as without
/// the option: they are incremental, and native savepoints include the timers.
final class HeapTimerQueue<
        T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
    implements KeyGroupedInternalPriorityQueue<T> {
  /// Bounds the synchronous part of a checkpoint.
  private static final int MAX_PENDING_CHANGES = 16_384;

  private final HeapPriorityQueueSet<T> heap;
  private final KeyGroupedInternalPriorityQueue<T> stored;
  private final TypeSerializer<T> serializer;

  /// True for a timer to add to the stored queue, and false for one to remove from it.
  private final Map<T, Boolean> pendingChanges = new HashMap<>();

  HeapTimerQueue(
      KeyGroupedInternalPriorityQueue<T> stored,
      TypeSerializer<T> serializer,
      KeyGroupRange range,
      int keyGroups) {
    this.serializer = serializer;
    this.stored = stored;
    this.heap =
        new HeapPriorityQueueSet<>(
            PriorityComparator.forPriorityComparableObjects(),
            KeyExtractorFunction.forKeyedObjects(),
            128,
            range,
            keyGroups);
    range.forEach(keyGroup -> heap.addAll(stored.getSubsetForKeyGroup(keyGroup)));
  }

  /// Applies the pending changes to the stored queue.
  void flushChanges() {
    pendingChanges.forEach((timer, added) -> {
      var _ = added ? stored.add(timer) : stored.remove(timer);
    });
    pendingChanges.clear();
  }

  private void recordChange(T timer, boolean added) {
    if (pendingChanges.remove(timer) == null) {
      // After a removal, the job may modify the timer's key and namespace objects.
      pendingChanges.put(added ? timer : serializer.copy(timer), added);
    }
    if (pendingChanges.size() == MAX_PENDING_CHANGES) {
      flushChanges();
    }
  }

  @Override
  public @Nullable T poll() {
    T head = heap.poll();
    if (head != null) {
      recordChange(head, false);
    }
    return head;
  }

  @Override
  public boolean add(T timer) {
    int before = heap.size();
    boolean headChanged = heap.add(timer);
    if (heap.size() != before) {
      recordChange(timer, true);
    }
    return headChanged;
  }

  @Override
  public boolean remove(T timer) {
    int before = heap.size();
    boolean headChanged = heap.remove(timer);
    if (heap.size() != before) {
      recordChange(timer, false);
    }
    return headChanged;
  }

  @Override
  public void addAll(@Nullable Collection<? extends T> timers) {
    if (timers != null) {
      timers.forEach(this::add);
    }
  }

  @Override
  public @Nullable T peek() {
    return heap.peek();
  }

  @Override
  public boolean isEmpty() {
    return heap.isEmpty();
  }

  @Override
  public int size() {
    return heap.size();
  }

  @Override
  public CloseableIterator<T> iterator() {
    return heap.iterator();
  }

  @Override
  public Set<T> getSubsetForKeyGroup(int keyGroup) {
    return heap.getSubsetForKeyGroup(keyGroup);
  }
}
