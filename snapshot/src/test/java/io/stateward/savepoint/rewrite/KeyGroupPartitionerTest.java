package io.stateward.savepoint.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyGroupPartitionerTest {
  private static final int THREAD_COUNT = 3;

  private record Entry(int group, int state, String key, String value) {}

  /// Most records are in one key group, so that it fills many blocks, and with a low limit spills
  /// blocks and sorted runs. Some values are longer than a block and a run.
  @ParameterizedTest
  @CsvSource({"1, 1, 100000000", "3, 128, 300000", "7, 32768, 300000", "200, 300, 100000000"})
  void sortsRecordsOfEachSubtask(int parallelism, int maxParallelism, long maxMemoryBytes)
      throws IOException {
    var random = new Random(maxParallelism);
    List<Entry> entries = new ArrayList<>();
    try (var partitioner =
            new KeyGroupPartitioner(parallelism, maxParallelism, THREAD_COUNT, maxMemoryBytes);
        var storage = new Storage(Map.of(), Map.of())) {
      for (int i = 0; i < 30_000; i++) {
        var entry =
            new Entry(
                random.nextInt(4) == 0 ? random.nextInt(maxParallelism) : maxParallelism - 1,
                random.nextInt(2),
                random.nextInt(1000) + "-" + i,
                "v".repeat(random.nextInt(2000) == 0 ? 70_000 : random.nextInt(40)));
        entries.add(entry);
        partitioner
            .getWriter(random.nextInt(THREAD_COUNT - 1))
            .add(entry.group, entry.state, toReader(entry.key), toReader(entry.value));
      }
      entries.sort(
          Comparator.comparingInt(Entry::group)
              .thenComparingInt(Entry::state)
              .thenComparing(Entry::key));

      for (int subtask = 0; subtask < parallelism; subtask++) {
        List<Entry> actual = new ArrayList<>();
        partitioner.drainSubtask(
            subtask,
            (group, state, key, value) ->
                actual.add(new Entry(group, state, readUtf8(key), readUtf8(value))),
            storage);

        KeyGroupRange range = KeyGroupRange.ofSubtask(subtask, parallelism, maxParallelism);
        assertThat(actual)
            .isEqualTo(
                entries.stream()
                    .filter(entry -> entry.group >= range.start() && entry.group < range.end())
                    .toList());
      }
    }
  }

  private static ByteReader toReader(String text) {
    return ByteReader.of("", text.getBytes(UTF_8));
  }

  private static String readUtf8(ByteReader in) {
    return new String(in.readBytes((int) in.remaining()), UTF_8);
  }
}
