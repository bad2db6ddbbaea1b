package io.stateward.state.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.state.Bytes;
import io.stateward.state.rocks.RocksRowIterator;
import io.stateward.state.table.PointTable;
import io.stateward.state.table.RowBatch;
import io.stateward.state.table.SortedTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Replays one seeded sequence of reads, writes, checkpoints and reopenings with cache sizes from a
/// few entries to the entire state, and without a cache. `TreeMap`s are the reference model.
class StoreModelTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final int GROUP_LENGTH = 2;

  @TempDir Path root;

  private final TreeMap<String, String> points = new TreeMap<>();
  private final TreeMap<String, String> sorted = new TreeMap<>();
  private final List<Checkpoint> checkpoints = new ArrayList<>();
  private Random random;
  private SharedMemory memory;
  private KeyedStore store;
  private int keys;

  private record Checkpoint(
      CompletableFuture<Path> directory, Map<String, String> points, Map<String, String> sorted) {}

  @ParameterizedTest(name = "{0} bytes, cached: {1}, {2} keys, {3} steps")
  @CsvSource({
    "3000, true, 12, 1500",
    "40000, true, 300, 8000",
    "60000, true, 10, 15000",
    "400000, true, 3000, 40000",
    "2000000, true, 200, 60000",
    "150000, true, 8000, 40000",
    "64000000, true, 8000, 30000",
    "64000000, false, 300, 8000"
  })
  void everyResultMatchesModel(long bytes, boolean cached, int keyCount, int steps) {
    random = new Random(bytes + Long.getLong("seed", 0));
    keys = keyCount;
    memory = new SharedMemory(bytes, cached);
    store = openStore(root.resolve("live"));
    try {
      for (int step = 0; step < steps; step++) {
        if (random.nextInt(steps / 8) == 0) {
          runMaintenanceOperation(step);
        } else if (random.nextBoolean()) {
          runPointOperation(store.getOrCreateTable("points", TableKind.LIST, false).asPointTable());
        } else {
          StateTable table = store.getOrCreateTable("sorted", TableKind.MAP, false);
          table.setGroupLengthReaders(() -> _ -> GROUP_LENGTH);
          runSortedOperation(table.asSortedTable());
        }
      }
      assertContents(store, points, sorted);
      for (Checkpoint checkpoint : checkpoints) {
        try (KeyedStore copy = openStore(checkpoint.directory().join())) {
          assertContents(copy, checkpoint.points(), checkpoint.sorted());
        }
      }
    } finally {
      store.close();
      memory.close();
    }
  }

  private void runMaintenanceOperation(int step) {
    switch (random.nextInt(6)) {
      case 0 -> store.compact();
      case 1 -> {
        store.flush();
        store.close();
        store = openStore(root.resolve("live"));
      }
      case 2 -> {
        store.flush();
        store.runDueCompactions();
      }
      default ->
          checkpoints.add(
              new Checkpoint(
                  store.startCheckpoint(root.resolve("checkpoint-" + step)),
                  new TreeMap<>(points),
                  new TreeMap<>(sorted)));
    }
  }

  private void runPointOperation(PointTable table) {
    String key = createKey(random.nextInt(keys));
    switch (random.nextInt(8)) {
      case 0, 1 ->
          table.put(parseHex(key), parseHex(points.compute(key, (_, _) -> generateValue())));
      case 2, 3 -> {
        String part = generateValue();
        table.append(parseHex(key), parseHex(part));
        points.merge(key, part, (list, added) -> list + "2c" + added);
      }
      case 4 -> {
        table.delete(parseHex(key));
        points.remove(key);
      }
      default -> {
        Bytes value = new Bytes();
        assertThat(table.get(parseHex(key), value) ? formatHex(value) : null)
            .isEqualTo(points.get(key));
      }
    }
  }

  private void runSortedOperation(SortedTable table) {
    // Half of the steps go to one large group, the rest to many small ones.
    boolean large = random.nextBoolean();
    String group = HEX.toHexDigits((short) (large ? 0xff00 : random.nextInt(1 + keys / 4)));
    String key = group + createKey(random.nextInt(large ? keys : 8));
    switch (random.nextInt(10)) {
      case 0, 1, 2, 3 ->
          table.put(
              parseHex(key),
              GROUP_LENGTH,
              parseHex(sorted.compute(key, (_, _) -> generateValue())));
      case 4, 5 -> {
        table.delete(parseHex(key), GROUP_LENGTH);
        sorted.remove(key);
      }
      case 6, 7 -> {
        Bytes value = new Bytes();
        assertThat(table.get(parseHex(key), GROUP_LENGTH, value) ? formatHex(value) : null)
            .isEqualTo(sorted.get(key));
      }
      default -> {
        String from = random.nextBoolean() ? group : key;
        int limit = 1 + random.nextInt(20);
        RowBatch rows = table.scan(parseHex(from), GROUP_LENGTH, limit);
        assertThat(
                IntStream.range(0, rows.size())
                    .mapToObj(
                        i -> Map.entry(formatHex(rows.getKey(i)), formatHex(rows.getValue(i))))
                    .toList())
            .isEqualTo(sorted.subMap(from, group + "g").entrySet().stream().limit(limit).toList());
      }
    }
  }

  /// Keys of every length up to 20 bytes, with long shared prefixes and runs of 00 and ff.
  private static String createKey(int number) {
    return (number % 2 == 0 ? "00" : "ff").repeat(number % 19)
        + (number < 19 ? "" : HEX.toHexDigits((short) (number * 40503)));
  }

  private String generateValue() {
    byte[] value = new byte[random.nextInt(200) == 0 ? random.nextInt(6000) : random.nextInt(24)];
    random.nextBytes(value);
    return HEX.formatHex(value);
  }

  private KeyedStore openStore(Path directory) {
    return new KeyedStore(directory, memory, List.of(), _ -> false);
  }

  private static void assertContents(
      KeyedStore store, Map<String, String> points, Map<String, String> sorted) {
    assertThat(readRows(store, store.getOrCreateTable("points", TableKind.LIST, false)))
        .isEqualTo(points);
    assertThat(readRows(store, store.getOrCreateTable("sorted", TableKind.MAP, false)))
        .isEqualTo(sorted);
  }

  private static Map<String, String> readRows(KeyedStore store, StateTable table) {
    Map<String, String> rows = new TreeMap<>();
    try (RocksRowIterator cursor = store.openCursor(table)) {
      for (RocksRowIterator.Row row; (row = cursor.next()) != null; ) {
        rows.put(HEX.formatHex(row.key()), HEX.formatHex(row.value()));
      }
    }
    return rows;
  }

  private static Bytes parseHex(String hex) {
    return Bytes.of(HEX.parseHex(hex));
  }

  private static String formatHex(Bytes bytes) {
    return HEX.formatHex(bytes.toArray());
  }
}
