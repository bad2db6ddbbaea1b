package io.stateward.state.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import io.stateward.state.rocks.RocksMemory;
import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.rocks.RocksStore;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.SstFile;
import io.stateward.state.table.RowBatch;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.rocksdb.CompressionType;

/// Compares direct reads with RocksDB's own. Rows are written through the memtable, as Flink's
/// backend writes them.
class TableReaderTest {
  private static final int GROUP_LENGTH = 4;

  @TempDir Path directory;

  private final Random random = new Random(1);
  private RocksMemory memory;
  private LookupMemory lookups;
  private RocksStore store;
  private RocksTable table;
  private TableReader reader;

  private void openTable(long memoryBytes, CompressionType compression) {
    memory = new RocksMemory(memoryBytes, true);
    lookups = new LookupMemory(memory);
    store = RocksStore.open(directory, memory, List.of(compression), _ -> false);
    table = store.createTable("state", false);
    reader = new TableReader(table, lookups);
    reader.setGroupLengthReaders(() -> _ -> GROUP_LENGTH);
  }

  @AfterEach
  void closeTable() {
    reader.close();
    long reservedBytes = lookups.getReservedBytes();
    store.close();
    lookups.close();
    memory.close();
    assertThat(reservedBytes).isZero();
  }

  @ParameterizedTest
  @EnumSource(
      names = {"NO_COMPRESSION", "SNAPPY_COMPRESSION", "LZ4_COMPRESSION", "ZSTD_COMPRESSION"})
  void readsWhatRocksDbReadsThroughFlushesAndCompactions(CompressionType compression) {
    openTable(32 << 20, compression);
    for (int round = 0; round < 8; round++) {
      for (int i = 0; i < 3_000; i++) {
        Bytes key = createKey(random.nextInt(600), random.nextInt(random.nextInt(40) + 1));
        if (random.nextInt(4) == 0) {
          table.delete(key);
        } else {
          table.put(key, createValue());
        }
      }
      table.flush();
      if (round == 3) {
        table.compact();
      }
      assertSameAsRocksDb(700);
      assertThat(reader.isDirect()).isTrue();
    }
  }

  @Test
  void joinsMergeOperandsAcrossFilesUpToNewestValueOrTombstone() {
    openTable(32 << 20, CompressionType.LZ4_COMPRESSION);
    Bytes expected = new Bytes();
    Bytes actual = new Bytes();
    for (int round = 0; round < 8; round++) {
      for (int i = 0; i < 300; i++) {
        Bytes key = createKey(random.nextInt(100), 0);
        switch (random.nextInt(12)) {
          case 0 -> table.delete(key);
          case 1 -> table.put(key, createValue());
          default -> table.append(key, createValue());
        }
      }
      table.flush();
      for (int group = 0; group < 100; group++) {
        Bytes key = createKey(group, 0);
        assertThat(reader.get(key, GROUP_LENGTH, actual)).isEqualTo(table.get(key, expected));
        assertThat(actual.toArray()).isEqualTo(expected.toArray());
      }
    }
    assertThat(reader.isDirect()).isTrue();
  }

  @Test
  void doesNotReturnRowsUnderRangeDeletionOrMissRowsInMemtable() {
    openTable(32 << 20, CompressionType.LZ4_COMPRESSION);
    writeGroups(0, 300);
    table.retainRange(createKey(100, 1).toArray(), createKey(200, 1).toArray());
    assertSameAsRocksDb(300);
    assertThat(reader.isDirect()).isFalse();

    table.flush();
    table.put(createKey(50, 0), createValue());
    table.flush();
    assertSameAsRocksDb(300);
    assertThat(reader.isDirect()).isTrue();
    assertThat(reader.get(createKey(50, 0), GROUP_LENGTH, new Bytes())).isTrue();
    assertThat(reader.get(createKey(50, 1), GROUP_LENGTH, new Bytes())).isFalse();
  }

  @Test
  void buildsFiltersThatExcludeMostAbsentGroupsAndNoStoredOne() {
    openTable(32 << 20, CompressionType.LZ4_COMPRESSION);
    for (int group = 0; group < 10_000; group += 2) {
      writeGroup(group);
    }
    table.flush();
    assertThat(countExcludedGroups(1)).isLessThan(2);
    await()
        .untilAsserted(() -> {
          IntStream.range(0, 200).forEach(i -> scanGroup(2 * i + 1));
          assertThat(countExcludedGroups(1)).isGreaterThan(4_800);
        });
    assertThat(countExcludedGroups(0)).isZero();
    assertSameAsRocksDb(10_000);
    assertThat(reader.isDirect()).isTrue();
  }

  @Test
  void leavesReadsToRocksDbIfIndexesExceedMemory() {
    openTable(1_000, CompressionType.NO_COMPRESSION);
    writeGroups(0, 3_000);
    assertSameAsRocksDb(100);
    assertThat(reader.isDirect()).isFalse();
    assertThat(lookups.getReservedBytes()).isZero();
  }

  @Test
  void leavesReadsToRocksDbForUnsupportedCompression() {
    openTable(32 << 20, CompressionType.BZLIB2_COMPRESSION);
    writeGroups(0, 300);
    assertSameAsRocksDb(300);
    assertThat(reader.isDirect()).isFalse();
  }

  @Test
  void reportsCorruptBlock() throws IOException {
    openTable(32 << 20, CompressionType.NO_COMPRESSION);
    writeGroups(0, 300);
    SstFile stored = table.getFiles().listFiles().getFirst();
    try (var file = new RandomAccessFile(stored.path().toFile(), "rw")) {
      file.seek(40);
      file.writeLong(0x0123456789abcdefL);
    }
    assertThatThrownBy(() -> reader.get(createKey(0, 0), GROUP_LENGTH, new Bytes()))
        .isInstanceOf(StateException.class)
        .rootCause()
        .hasMessageContaining("checksum mismatch");
  }

  @Test
  void readsNewestVersionOfKeysThatAnOpenCursorRetains() {
    openTable(32 << 20, CompressionType.LZ4_COMPRESSION);
    writeGroups(0, 300);
    try (RocksRowIterator _ = table.openCursor()) {
      writeGroups(100, 200);
      table.compact();
      assertSameAsRocksDb(300);
      assertThat(reader.isDirect()).isTrue();
    }
  }

  private void assertSameAsRocksDb(int groupCount) {
    Bytes expected = new Bytes();
    Bytes actual = new Bytes();
    for (int group = 0; group < groupCount; group++) {
      Bytes key = createKey(group, random.nextInt(4));
      assertThat(reader.get(key, GROUP_LENGTH, actual)).isEqualTo(table.get(key, expected));
      assertThat(actual.toArray()).isEqualTo(expected.toArray());

      Bytes from = random.nextBoolean() ? key : key.prefix(GROUP_LENGTH);
      Bytes end = random.nextBoolean() ? null : createKey(group, 4 + random.nextInt(10));
      int limit = 1 + random.nextInt(30);
      assertThat(formatRows(reader.scan(from, GROUP_LENGTH, end, limit)))
          .isEqualTo(formatRows(table.scan(from, GROUP_LENGTH, end, limit)));
    }
  }

  private long countExcludedGroups(int parity) {
    return IntStream.range(0, 5_000)
        .filter(i -> reader.excludesGroup(createKey(2 * i + parity, 0), GROUP_LENGTH))
        .count();
  }

  private void scanGroup(int group) {
    reader.scan(createKey(group, 0).prefix(GROUP_LENGTH), GROUP_LENGTH, null, 10);
  }

  private void writeGroups(int from, int to) {
    IntStream.range(from, to).forEach(this::writeGroup);
    table.flush();
  }

  private void writeGroup(int group) {
    IntStream.range(0, 3).forEach(entry -> table.put(createKey(group, entry), createValue()));
  }

  private static Bytes createKey(int group, int entry) {
    Bytes key = new Bytes();
    key.putInt(group);
    key.putInt(entry);
    return key;
  }

  /// Half of each value is compressible. A few are longer than a block and than the read buffer.
  private Bytes createValue() {
    byte[] value = new byte[random.nextInt(random.nextInt(500) == 0 ? 100_000 : 100)];
    IntStream.range(0, value.length / 2).forEach(i -> value[i] = (byte) random.nextInt());
    return Bytes.of(value);
  }

  private static List<String> formatRows(RowBatch rows) {
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      lines.add(HexFormat.of().formatHex(rows.getKey(i).toArray()));
      lines.add(HexFormat.of().formatHex(rows.getValue(i).toArray()));
    }
    return lines;
  }
}
