package io.stateward.state.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.state.Bytes;
import io.stateward.state.rocks.RocksMemory;
import io.stateward.state.rocks.RocksStore;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.TableActivity;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactionTriggerPolicyTest {
  private static final long TABLE_BYTES = 128_000_000;

  private final TableActivity activity = new TableActivity();
  private final CompactionTriggerPolicy policy = new CompactionTriggerPolicy(activity);

  @Test
  void raisesTriggerUnderHighWriteRateAndMoreForNewRows() {
    assertThat(policy.computeTrigger(5, TABLE_BYTES, false)).isEqualTo(4);
    assertThat(policy.computeTrigger(5, TABLE_BYTES, true)).isEqualTo(8);
    activity.recordFlush(100, 90);
    assertThat(policy.computeTrigger(5, TABLE_BYTES, true)).isEqualTo(14);
    assertThat(policy.computeTrigger(5, TABLE_BYTES, false)).isEqualTo(4);
  }

  @Test
  void triggersOneCompactionPerProbeBudget() {
    assertThat(computeTriggerAfterReads(2, 400_000)).isEqualTo(8);
    assertThat(computeTriggerAfterReads(2, 100_000)).isEqualTo(1);
    assertThat(computeTriggerAfterReads(2, 100_000)).isEqualTo(8);
  }

  @Test
  void countsOnlyTheExtraFilesOfDirectReads() {
    IntStream.range(0, 2_000_000).forEach(i -> activity.recordDirectRead(i % 2));
    assertThat(policy.computeTrigger(3, TABLE_BYTES, true)).isEqualTo(8);
    IntStream.range(0, 250_000).forEach(_ -> activity.recordDirectRead(3));
    assertThat(policy.computeTrigger(3, TABLE_BYTES, true)).isEqualTo(1);
  }

  @Test
  void ignoresReadsBeforeCompactionOrWithoutLevel0Files() {
    assertThat(computeTriggerAfterReads(3, 300_000)).isEqualTo(8);
    policy.resetReadCost();
    assertThat(computeTriggerAfterReads(1, 300_000)).isEqualTo(8);
    assertThat(computeTriggerAfterReads(0, 2_000_000)).isEqualTo(8);
  }

  private int computeTriggerAfterReads(int fileCount, int readCount) {
    IntStream.range(0, readCount).forEach(_ -> activity.recordRocksDbRead());
    return policy.computeTrigger(fileCount, TABLE_BYTES, true);
  }

  @Test
  void compactsFrequentlyReadTable(@TempDir Path directory) {
    try (RocksMemory memory = new RocksMemory(8 << 20, false);
        RocksStore store = RocksStore.open(directory, memory, List.of(), _ -> false)) {
      RocksTable table = store.createTable("state", false);
      Bytes key = Bytes.of(new byte[] {1});
      for (byte version = 1; version <= 2; version++) {
        table.put(key, Bytes.of(new byte[] {version}));
        table.flush();
      }
      TableCompactor compactor = new TableCompactor(table);
      compactor.start();
      compactor.runDueCompactions(false);
      assertThat(table.getLevel0FileCount()).isEqualTo(2);

      Bytes value = new Bytes();
      for (int i = 0; i < 20_000; i++) {
        table.get(key, value);
      }
      compactor.runDueCompactions(false);
      assertThat(table.getLevel0FileCount()).isZero();
      assertThat(table.get(key, value)).isTrue();
      assertThat(value.toArray()).containsExactly(2);
    }
  }
}
