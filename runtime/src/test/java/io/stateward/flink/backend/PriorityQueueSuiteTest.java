package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.SharedMemory;
import io.stateward.state.store.TableKind;
import io.stateward.state.table.SortedTable;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.InternalPriorityQueueTestBase;
import org.apache.flink.runtime.state.heap.KeyGroupPartitionedPriorityQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/// Flink's own test suite for priority queues, on a cache so small that rows also come from
/// RocksDB.
class PriorityQueueSuiteTest extends InternalPriorityQueueTestBase {
  private static final int KEY_GROUPS = KEY_GROUP_RANGE.getNumberOfKeyGroups();

  private final SharedMemory memory = new SharedMemory(100_000, true);
  private KeyedStore store;
  private int queueCount;

  @BeforeEach
  void openStore(@TempDir Path directory) {
    store = new KeyedStore(directory, memory, List.of(), _ -> false);
  }

  @AfterEach
  void closeStore() {
    store.close();
    memory.close();
  }

  @Override
  protected InternalPriorityQueue<TestElement> newPriorityQueue(int capacity) {
    SortedTable table =
        store.getOrCreateTable("queue-" + queueCount++, TableKind.SET, false).asSortedTable();
    Codec<TestElement> codec = new SerializerCodec<>(TestElementSerializer.INSTANCE);
    return new KeyGroupPartitionedPriorityQueue<TestElement, TimerPartition<TestElement>>(
        KEY_EXTRACTOR_FUNCTION,
        TEST_ELEMENT_PRIORITY_COMPARATOR,
        (keyGroup, _, _, _) ->
            new TimerPartition<>(
                table, CompositeKeyCodec.encodeKeyGroup(keyGroup, KEY_GROUPS), codec, new Bytes()),
        KEY_GROUP_RANGE,
        KEY_GROUPS);
  }

  @Override
  protected boolean testSetSemanticsAgainstDuplicateElements() {
    return true;
  }
}
