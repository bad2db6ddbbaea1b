package io.stateward.state.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import io.stateward.state.lookup.LookupMemory;
import io.stateward.state.rocks.RocksMemory;
import io.stateward.state.rocks.RocksStore;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.WriterThread;
import io.stateward.state.table.PointTable;
import io.stateward.state.table.RowBatch;
import io.stateward.state.table.SortedTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriteBackCacheTest {
  private static final long BUDGET = 1 << 20;

  @TempDir Path directory;

  private final RocksMemory memory = new RocksMemory(8 << 20, true);
  private final LookupMemory lookups = new LookupMemory(memory);
  private final WriterThread writer = new WriterThread();
  private RocksStore rocks;
  private RocksTable stored;
  private WriteBackCache cache;

  private void openCache(long budget) {
    rocks = RocksStore.open(directory, memory, List.of(), _ -> false);
    stored = rocks.createTable("state", false);
    cache = new WriteBackCache(new CacheBudget(budget), lookups, writer);
  }

  @AfterEach
  void closeCache() {
    writer.close();
    cache.close();
    rocks.close();
    lookups.close();
    memory.close();
  }

  @Test
  void staysWithinBudgetWhenStateExceedsIt() {
    openCache(BUDGET);
    PointTable table = cache.createPointTable(stored);
    long peak = 0;
    for (long i = 0; i < 150_000; i++) {
      table.put(encodeLong(i), encodeLong(-i));
      peak = Math.max(peak, i % 128 == 0 ? cache.getUsedBytes() : 0);
    }
    assertThat(peak).isBetween(BUDGET / 2, BUDGET + BUDGET / 8);
    Bytes value = new Bytes();
    for (long i = 0; i < 150_000; i += 97) {
      assertThat(table.get(encodeLong(i), value)).isTrue();
      assertThat(value.getLong()).isEqualTo(-i);
    }
  }

  @Test
  void fullCacheAdmitsOnlyRepeatedlyReadRows() {
    openCache(BUDGET);
    CachedPointTable table = cache.createPointTable(stored);
    LongStream.range(0, 100_000).forEach(i -> table.put(encodeLong(i), encodeLong(i)));
    cache.flush();
    Bytes value = new Bytes();
    assertThat(LongStream.range(0, 50_000)).allMatch(i -> table.get(encodeLong(i), value));
    assertThat(countCachedKeys(table, 95_000, 100_000)).isEqualTo(5_000);

    for (int round = 0; round < 5; round++) {
      LongStream.range(50_000, 55_000).forEach(i -> table.get(encodeLong(i), value));
    }
    assertThat(countCachedKeys(table, 50_000, 55_000)).isEqualTo(5_000);
  }

  private long countCachedKeys(CachedPointTable table, long from, long to) {
    return LongStream.range(from, to)
        .filter(i -> cache.find(table.id, encodeLong(i)) != null)
        .count();
  }

  @Test
  void readsLongKeysAndEmptyAndLargeValuesFromDisk() {
    openCache(BUDGET);
    PointTable table = cache.createPointTable(stored);
    Random random = new Random(1);
    IdentityHashMap<Bytes, byte[]> rows = new IdentityHashMap<>();
    for (int keyBytes : new int[] {0, 1_024, 1_025, 100_000}) {
      byte[] key = new byte[keyBytes];
      byte[] value = new byte[keyBytes == 1_024 ? 0 : 3 * keyBytes + 1];
      random.nextBytes(key);
      random.nextBytes(value);
      rows.put(Bytes.of(key), value);
      table.put(Bytes.of(key), Bytes.of(value));
    }
    cache.invalidate();
    rows.forEach((key, expected) -> {
      Bytes value = new Bytes();
      assertThat(table.get(key, value)).isTrue();
      assertThat(value.toArray()).isEqualTo(expected);
      assertThat(table.get(key.successor(), value)).isFalse();
    });
  }

  @Test
  void retainsWorkingSetAcrossRepeatedUpdates() {
    openCache(BUDGET);
    CachedPointTable table = cache.createPointTable(stored);
    for (long i = 0; i < 8_000; i++) {
      table.put(encodeLong(i), encodeLong(i));
    }
    for (long i = 0; i < 100_000; i++) {
      table.put(encodeLong(i % 2_000), encodeLong(i));
      if (i % 2_000 == 0) {
        cache.flush();
      }
    }
    assertThat(table.complete).isTrue();
  }

  @Test
  void limitsMemoryUseForSmallWorkingSet() {
    openCache(64 * BUDGET);
    PointTable table = cache.createPointTable(stored);
    for (long i = 0; i < 200_000; i++) {
      table.put(encodeLong(i % 10_000), encodeLong(i));
      if (i % 10_000 == 0) {
        cache.flush();
      }
    }
    assertThat(cache.getUsedBytes()).isLessThan(3 * BUDGET);
  }

  @Test
  void doesNotWriteRowsDeletedBeforeFlush() {
    openCache(BUDGET);
    SortedTable table = cache.createSortedTable(stored);
    for (long i = 0; i < 1_000; i++) {
      table.put(encodeLong(i), 1, encodeLong(i));
      table.delete(encodeLong(i), 1);
    }
    cache.flush();
    assertThat(stored.getBytesOnDisk()).isZero();
  }

  @Test
  void scansGroupLargerThanDirectoryCompletelyAndInOrder() {
    openCache(64 << 20);
    SortedTable table = cache.createSortedTable(stored);
    int rows = 132_000;
    for (long i = 0; i < rows; i++) {
      table.put(encodeLong(i), 1, encodeLong(i));
      if (i == 1_000) {
        cache.flush();
      }
      if (i >= 2_000 && i % 3 == 0) {
        table.delete(encodeLong(i - 2_000), 1);
      }
    }
    RowBatch all = table.scan(encodeLong(0), 1, rows);
    assertThat(IntStream.range(0, all.size()).mapToLong(i -> all.getValue(i).getLong()).toArray())
        .isEqualTo(
            LongStream.range(0, rows)
                .filter(i -> i + 2_000 >= rows || (i + 2_000) % 3 != 0)
                .toArray());
  }

  /// The working set moves, so hinted rows are overwritten, frozen, copied, deleted and evicted.
  @Test
  void readsCurrentRowsOfLargeGroupsThroughHints() {
    openCache(BUDGET);
    List<SortedTable> tables =
        List.of(
            cache.createSortedTable(stored),
            cache.createSortedTable(rocks.createTable("other", false)));
    List<Map<Long, byte[]>> models = List.of(new HashMap<>(), new HashMap<>());
    Random random = new Random(1);
    Bytes value = new Bytes();

    for (int step = 0; step < 400_000; step++) {
      int tableIndex = random.nextInt(2);
      SortedTable table = tables.get(tableIndex);
      Map<Long, byte[]> model = models.get(tableIndex);
      long key = (step / 10L + random.nextInt(500)) % 20_000;
      int action = random.nextInt(10);
      if (action < 4) {
        byte[] written = new byte[20 * random.nextInt(4)];
        random.nextBytes(written);
        table.put(encodeLong(key), 1, Bytes.of(written));
        model.put(key, written);
      } else if (action == 4) {
        table.delete(encodeLong(key), 1);
        model.remove(key);
      } else {
        assertThat(table.get(encodeLong(key), 1, value) ? value.toArray() : null)
            .isEqualTo(model.get(key));
      }
      if (step == 300_000) {
        cache.invalidate();
      }
    }

    assertThat(cache.hints.getSizeBytes()).isBetween(BUDGET / 128, BUDGET / 32);
    assertThat(cache.getStatistics().evictionCount()).isPositive();
  }

  @Test
  void servesQueueFromCacheAfterReadingItsTombstonesOnce() {
    openCache(16 << 20);
    CachedSortedTable table = cache.createSortedTable(stored);
    Bytes group = encodeLong(0).prefix(1);
    LongStream.range(0, 50_000).forEach(i -> table.put(encodeLong(i), 1, encodeLong(i)));
    cache.flush();
    LongStream.range(0, 20_000).forEach(i -> table.delete(encodeLong(i), 1));
    cache.invalidate();
    for (long head = 20_000; head < 40_000; head++) {
      table.put(encodeLong(head + 30_000), 1, encodeLong(head + 30_000));
      assertThat(table.scan(group, 1, 1).getValue(0).getLong()).isEqualTo(head);
      table.delete(encodeLong(head), 1);
    }
    assertThat(cache.getStatistics().missCount()).isBetween(1L, 20_000L / 16);
  }

  @Test
  void keepsRowsAndBudgetWithPagesInSlabs() {
    long budget = 64 << 20;
    openCache(budget);
    PointTable table = cache.createPointTable(stored);
    for (long i = 0; i < 40_000; i++) {
      Bytes value = encodeLong(i);
      value.extend(i % 5_000 == 0 ? 600_000 : 4_000);
      table.put(encodeLong(i), value);
    }
    assertThat(cache.getUsedBytes()).isBetween(budget - budget / 8, budget + budget / 64);
    Bytes value = new Bytes();
    assertThat(LongStream.range(0, 40_000))
        .allMatch(i -> table.get(encodeLong(i), value) && value.getLong() == i);
  }

  @Test
  void failsLaterCheckpointsAfterFlushFailure() throws IOException {
    openCache(BUDGET);
    cache.createPointTable(stored).put(encodeLong(1), encodeLong(1));
    Files.createDirectories(directory.resolve("incoming-1.part/in-the-way"));
    assertThatThrownBy(cache::flush)
        .isInstanceOf(StateException.class)
        .hasMessageContaining("incoming-1.part");
    assertThatThrownBy(() -> writer.submit(() -> true)).hasMessageContaining("has failed");
  }

  @Test
  void reservesEqualAllocationForCacheThatExceededLimit() {
    openCache(BUDGET);
    CacheBudget budget = new CacheBudget(1000);
    CacheBudget.Allocation early = budget.registerCache();
    CacheBudget.Allocation late = budget.registerCache();
    assertThat(early.updateLimit(900)).isEqualTo(750);
    assertThat(late.updateLimit(300)).isEqualTo(250);
    assertThat(early.updateLimit(750)).isEqualTo(500);
    assertThat(late.updateLimit(300)).isEqualTo(500);
    early.unregister();
    assertThat(late.updateLimit(300)).isEqualTo(1000);
  }

  private static Bytes encodeLong(long value) {
    Bytes bytes = new Bytes();
    bytes.putLong(value);
    return bytes;
  }
}
