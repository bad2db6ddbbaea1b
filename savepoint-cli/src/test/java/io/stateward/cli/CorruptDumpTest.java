package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/// Truncates and corrupts real snapshots. `dump` must print valid rows or report a handled error.
class CorruptDumpTest {
  private static final int CASE_COUNT = Integer.getInteger("stateward.damage.cases", 60);
  private static final JsonMapper JSON = new JsonMapper();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rocksdb-incremental/canonical",
        "rocksdb-incremental/native",
        "rocksdb-full-compressed/canonical",
        "heap-inlined/native",
        "heap-merged-compressed/native"
      })
  void printsValidRowsOrReportsError(String format, @TempDir Path directory) throws IOException {
    Path snapshot =
        SnapshotFixtures.copySavepoint(
            SnapshotFixtures.getAllStateKindsSnapshot(format), directory);
    List<Path> files;
    try (Stream<Path> listed = Files.list(snapshot)) {
      files = listed.sorted(Comparator.comparingLong(file -> file.toFile().length())).toList();
    }
    Random random = new Random(format.hashCode());
    int detectedCount = 0;
    String intact = CliResult.run("dump", snapshot).toString();
    for (int i = 0; i < CASE_COUNT; i++) {
      Path file = files.get(pickBiasedIndex(files.size(), random));
      byte[] original = Files.readAllBytes(file);
      Files.write(file, corruptBytes(original, random));

      CliResult dump =
          assertTimeoutPreemptively(
              Duration.ofSeconds(60), () -> CliResult.run("dump", snapshot, "--debug"));

      assertThat(dump.exitCode()).as("case %d: %s", i, dump.err()).isIn(0, 1, 3);
      assertThat(dump.err()).as("case %d", i).doesNotContain("error: unexpected", "out of memory");
      assertThat(dump.out().lines()).allMatch(line -> JSON.readTree(line).has("value"));
      detectedCount += dump.toString().equals(intact) ? 0 : 1;
      Files.write(file, original);
    }
    assertThat(detectedCount).isGreaterThan(CASE_COUNT / 10);
  }

  /// Returns a random index below `bound`, biased toward high values: larger files, and rows rather
  /// than headers.
  private static int pickBiasedIndex(int bound, Random random) {
    return (int) (bound * Math.sqrt(random.nextDouble()));
  }

  private static byte[] corruptBytes(byte[] original, Random random) {
    if (original.length == 0) {
      return new byte[] {1};
    }
    if (random.nextInt(6) == 0) {
      return Arrays.copyOf(original, random.nextInt(original.length));
    }
    byte[] bytes = original.clone();
    for (int mutationCount = 1 + random.nextInt(4); mutationCount > 0; mutationCount--) {
      int offset = pickBiasedIndex(bytes.length, random);
      switch (random.nextInt(3)) {
        case 0 -> bytes[offset] ^= (byte) (1 << random.nextInt(8));
        case 1 -> bytes[offset] = (byte) random.nextInt();
        default ->
            Arrays.fill(
                bytes,
                offset,
                Math.min(bytes.length, offset + 4),
                (byte) (0x7f + random.nextInt(2) * 0x80));
      }
    }
    return bytes;
  }
}
