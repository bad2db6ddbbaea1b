package io.stateward.savepoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/// Truncates and corrupts real snapshots of each format, with a fixed seed.
class CorruptionFuzzTest {
  private static final int CASE_COUNT = Integer.getInteger("stateward.damage.cases", 30);

  @TempDir Path temporary;

  @ParameterizedTest
  @EnumSource
  void returnsResultOrReportsErrorForEveryCorruption(SnapshotFormatFixture sample)
      throws IOException {
    var random = new Random(sample.name().hashCode());
    List<Path> files =
        sample.listFiles().stream().filter(file -> file.toFile().length() > 0).toList();
    for (int i = 0; i < CASE_COUNT; i++) {
      Path file = i % 3 == 0 ? files.getFirst() : files.get(random.nextInt(files.size()));
      byte[] original = Files.readAllBytes(file);
      byte[] corrupted = corruptBytes(original, random);
      try {
        Files.write(file, corrupted);
        Path out = temporary.resolve("out-" + i);
        CliResult verify = runAndAssertNoCrash("verify", sample.getPath());
        runAndAssertNoCrash("inspect", "--scan", sample.getPath());
        if (runAndAssertNoCrash("rewrite", sample.getPath(), out).exitCode() != 0) {
          assertThat(out).doesNotExist();
        }
        // A merged file also contains segments of other checkpoints, so truncation may not affect
        // this one.
        if (corrupted.length < original.length && sample != SnapshotFormatFixture.MERGED_FILES) {
          assertThat(verify.assertExitCode(1).out())
              .contains(file.getFileName() + " is corrupt at offset");
        }
      } finally {
        Files.write(file, original);
      }
    }
  }

  @Test
  void reportsOffsetOfEachCorruptSstFile() throws IOException {
    Map<Path, byte[]> originals = new HashMap<>();
    var random = new Random(1);
    try {
      for (Path file : SnapshotFormatFixture.INCREMENTAL.listFiles()) {
        byte[] bytes = Files.readAllBytes(file);
        // Selects the SST files and the manifests that list them.
        if (new String(bytes, UTF_8).contains("leveldb.BytewiseComparator")
            && !new String(bytes, UTF_8).contains("[DBOptions]")
            && file.getParent().endsWith("shared")) {
          originals.put(file, bytes.clone());
          // Skips the 53-byte SST footer, whose padding has no checksum.
          bytes[random.nextInt(bytes.length - 53)] ^= (byte) (1 << random.nextInt(8));
          Files.write(file, bytes);
        }
      }
      JsonNode faults =
          CliResult.run("verify", "--json", SnapshotFormatFixture.INCREMENTAL.getPath())
              .assertExitCode(1)
              .parseJson()
              .get("faults");
      assertThat(originals).hasSizeGreaterThan(4);
      assertThat(
              faults.valueStream().map(fault -> Path.of(fault.get("file").asString())).distinct())
          .containsExactlyInAnyOrderElementsOf(originals.keySet());
      assertThat(faults).allMatch(fault -> fault.get("offset").isIntegralNumber());
    } finally {
      for (Map.Entry<Path, byte[]> original : originals.entrySet()) {
        Files.write(original.getKey(), original.getValue());
      }
    }
  }

  private static CliResult runAndAssertNoCrash(Object... arguments) {
    Object[] debugArguments = Stream.concat(Stream.of(arguments), Stream.of("--debug")).toArray();
    CliResult result =
        org.junit.jupiter.api.Assertions.assertTimeoutPreemptively(
            Duration.ofSeconds(20), () -> CliResult.run(debugArguments));
    assertThat(result.exitCode()).as(result.err()).isIn(0, 1, 3);
    assertThat(result.err())
        .doesNotContain("error: unexpected", "OutOfMemoryError", "StackOverflowError");
    return result;
  }

  private static byte[] corruptBytes(byte[] original, Random random) {
    // Biases the offset toward the header and the footer, which are small but contain most
    // structural fields.
    int edgeDistance = random.nextInt(Math.min(original.length, 1500));
    int offset =
        List.of(edgeDistance, original.length - 1 - edgeDistance, random.nextInt(original.length))
            .get(random.nextInt(3));
    byte[] bytes = original.clone();
    int end = Math.min(bytes.length, offset + 4);
    switch (random.nextInt(5)) {
      case 0 -> bytes = Arrays.copyOf(bytes, offset);
      case 1 -> bytes[offset] ^= (byte) (1 << random.nextInt(8));
      case 2 -> Arrays.fill(bytes, offset, end, (byte) 0x7f);
      case 3 -> Arrays.fill(bytes, offset, end, (byte) 0xff);
      default ->
          Arrays.fill(
              bytes, offset, Math.min(bytes.length, offset + random.nextInt(1, 200)), (byte) 0);
    }
    return bytes;
  }
}
