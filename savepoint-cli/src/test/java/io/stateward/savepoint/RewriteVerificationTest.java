package io.stateward.savepoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.value.UserClasses;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// `rewrite` exits with code 1 whenever `verify` detects corruption in the retained state.
class RewriteVerificationTest {
  private static final int CASE_COUNT = Integer.getInteger("stateward.damage.cases", 40);

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void matchesVerifyOnSeededCorruptions(SnapshotFormatFixture sample) throws IOException {
    var random = new Random(sample.name().hashCode());
    List<Path> files =
        sample.listFiles().stream().filter(file -> file.toFile().length() > 0).toList();
    int corruptCount = 0;
    for (int i = 0; i < CASE_COUNT; i++) {
      Path file = i % 4 == 0 ? files.getFirst() : files.get(random.nextInt(files.size()));
      byte[] original = Files.readAllBytes(file);
      byte[] corrupted = original.clone();
      int index = random.nextInt(corrupted.length);
      corrupted[index] ^= (byte) (1 << random.nextInt(8));
      try {
        Files.write(file, corrupted);
        Path out = directory.resolve("out-" + i);
        CliResult verify = CliResult.run("verify", sample.getPath());
        CliResult rewrite = CliResult.run("rewrite", sample.getPath(), out);
        String description = "case " + i + ", byte " + index + ": " + verify.out() + rewrite.err();
        assertThat(rewrite.exitCode() == 1).as(description).isEqualTo(verify.exitCode() == 1);
        if (rewrite.exitCode() == 0) {
          CliResult.run("verify", out).assertSuccess();
        } else {
          assertThat(out).doesNotExist();
        }
        corruptCount += verify.exitCode() == 1 ? 1 : 0;
      } finally {
        Files.write(file, original);
      }
    }
    assertThat(corruptCount).isPositive();
  }

  @Test
  void rejectsMissingFileUnlessOperatorIsDropped() throws IOException {
    Path hidden = directory.resolve("hidden");
    Path snapshot = SnapshotFormatFixture.INCREMENTAL.getPath();
    List<Path> files = SnapshotFormatFixture.INCREMENTAL.listFiles();
    for (Path file : files.subList(1, files.size())) {
      Files.move(file, hidden);
      try {
        CliResult.run("rewrite", "--dry-run", snapshot, directory.resolve("out"))
            .assertError(1, file.getFileName().toString());
        CliResult.run(
                "rewrite",
                "--dry-run",
                snapshot,
                directory.resolve("out"),
                "--drop=orders",
                "--drop=feed")
            .assertSuccess();
      } finally {
        Files.move(hidden, file);
      }
    }
  }

  /// A value over 1 MiB is streamed, and a shorter one is buffered.
  @ParameterizedTest
  @ValueSource(ints = {100, 1_100_000})
  void rejectsCorruptValueUnlessDeleted(int valueLength) throws IOException {
    Path snapshot = directory.resolve("snapshot");
    String marked = "#".repeat(valueLength);
    try (Snapshot original = Snapshot.open(SnapshotFormatFixture.CANONICAL.getPath().toString())) {
      Edits edits =
          new Edits()
              .maxParallelism("orders", 2)
              .mapValues(
                  "total",
                  StringSerializer.INSTANCE,
                  (key, _) ->
                      switch (String.valueOf(key)) {
                        case "user-4" -> marked;
                        case "user-1", "user-2", "user-3", "user-5" -> "x".repeat(valueLength);
                        default -> "";
                      });
      RewritePlan.of(original, edits)
          .write(Location.parse(snapshot.toString()), UserClasses.NONE, ProgressListener.NONE);
    }
    CliResult.run("rewrite", snapshot, directory.resolve("intact")).assertSuccess();
    CliResult.run("diff", "--rows", snapshot, directory.resolve("intact")).assertSuccess();

    try (Stream<Path> files = Files.list(snapshot)) {
      for (Path file : files.toList()) {
        byte[] bytes = Files.readAllBytes(file);
        int index = new String(bytes, ISO_8859_1).indexOf("#".repeat(100));
        if (index >= 0) {
          // The last byte of the string's length.
          bytes[index - 1]--;
          Files.write(file, bytes);
        }
      }
    }
    CliResult.run("verify", snapshot).assertExitCode(1);
    CliResult.run("rewrite", snapshot, directory.resolve("rejected")).assertError(1, "is corrupt");
    for (String edit : List.of("--delete-key=user-4", "--drop-state=total")) {
      Path out = Files.createTempDirectory(directory, "repaired").resolve("out");
      CliResult.run("rewrite", snapshot, out, edit).assertSuccess();
      CliResult.run("verify", out).assertSuccess();
    }
  }
}
