package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.storage.Location;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/// Restores rewritten snapshots on unmodified Flink, with a job that reports every restored row.
class RewriteTest {
  @TempDir Path temporary;

  private Path runRewrite(SnapshotFormatFixture sample, String... edits) {
    Path out = temporary.resolve("out");
    CliResult.run(
            Stream.concat(
                    Stream.of("rewrite", sample.getPath(), out, "--drop", "feed"), Stream.of(edits))
                .toArray())
        .assertSuccess();
    return out;
  }

  /// Restores each rewrite on the other backend, which requires the canonical format.
  @ParameterizedTest
  @EnumSource(names = "RESCALED", mode = EnumSource.Mode.EXCLUDE)
  void preservesEveryRow(SnapshotFormatFixture sample) throws Exception {
    String backend = sample.keyedFormat().equals("heap") ? "rocksdb" : "hashmap";
    assertThat(SampleJob.restore(runRewrite(sample), backend, "orders", Map.of()))
        .isEqualTo(SampleOperator.getExpectedEntries());
  }

  @ParameterizedTest
  @EnumSource(names = {"COMPRESSED", "NATIVE", "INCREMENTAL", "FULL_CHECKPOINT", "HEAP"})
  void appliesAllEditsInOneRewrite(SnapshotFormatFixture sample) throws Exception {
    Path out = runRewrite(sample, AllEditsFixture.buildFlags(sample.getPath()));
    assertThat(
            SampleJob.restore(out, "rocksdb", AllEditsFixture.UID, AllEditsFixture.STATE_RENAMES))
        .containsExactlyElementsOf(AllEditsFixture.getExpectedRows());
    JsonNode operator =
        CliResult.run("inspect", "--json", out)
            .assertSuccess()
            .parseJson()
            .get("operators")
            .valueStream()
            .filter(candidate -> candidate.get("uid").asString("").equals(AllEditsFixture.UID))
            .findFirst()
            .orElseThrow();
    assertThat(operator.get("maxParallelism").asInt()).isEqualTo(AllEditsFixture.MAX_PARALLELISM);
    CliResult.run("verify", out).assertSuccess();
  }

  @Test
  void restoresNewKeyGroupsOnStatewardBackend() throws Exception {
    assertThat(
            SampleJob.restore(
                runRewrite(SnapshotFormatFixture.NATIVE, "--max-parallelism", "orders=7"),
                "io.stateward.flink.StatewardBackendFactory",
                "orders",
                Map.of()))
        .isEqualTo(SampleOperator.getExpectedEntries());
  }

  /// Timers in raw keyed state are merged with the subtask's other state, per key group.
  @Test
  void deletesKeyIncludingRawStateTimers() throws Exception {
    assertThat(
            SampleJob.restore(
                runRewrite(SnapshotFormatFixture.FULL_CHECKPOINT, "--delete-key", "user-12"),
                "hashmap",
                "orders",
                Map.of()))
        .containsExactlyElementsOf(
            SampleOperator.getExpectedEntries().stream()
                .filter(line -> !line.contains(" user-12 "))
                .toList());
  }

  @Test
  void expiresRowExactlyOneTtlAfterLastWrite() {
    Path snapshot = SnapshotFormatFixture.CANONICAL.getPath();
    Instant oldest =
        AllEditsFixture.readWriteTimestamps(snapshot, "total", _ -> true)
            .min(Comparator.naturalOrder())
            .orElseThrow();
    Function<Instant, CliResult> purge =
        at ->
            CliResult.run(
                "rewrite",
                "--dry-run",
                snapshot,
                temporary.resolve("out"),
                "--purge-expired",
                "--ttl",
                "total=1h",
                "--at",
                at);
    purge.apply(oldest.plusMillis(3_599_999)).assertError(2, "no row matches");
    assertThat(purge.apply(oldest.plusMillis(3_600_000)).assertSuccess().out())
        .contains(
            ": "
                + AllEditsFixture.readWriteTimestamps(snapshot, "total", _ -> true)
                    .filter(oldest::equals)
                    .count()
                + " row");
  }

  @Test
  void mapsWithoutCopyingAndKeepsCoordinatorState() throws Exception {
    Path out = temporary.resolve("referring");
    try (Snapshot snapshot = Snapshot.open(SnapshotFormatFixture.NATIVE.getPath().toString())) {
      RewritePlan.of(snapshot, new Edits().map("orders", "feed").map("feed", "keys2"))
          .writeReferring(Location.parse(temporary + "/swapped"));
      try (Snapshot swapped = Snapshot.open(temporary + "/swapped")) {
        assertThat(swapped.operator("keys2").coordinatorState())
            .isNotNull()
            .isEqualTo(snapshot.operator("feed").coordinatorState());
        assertThat(swapped.operator("feed").bytes()).isEqualTo(snapshot.operator("orders").bytes());
      }
      RewritePlan.of(snapshot, new Edits().drop("feed").map("orders", "purchases"))
          .writeReferring(Location.parse(out.toString()));
    }
    assertThat(out.toFile().list()).containsExactly("_metadata");
    assertThat(SampleJob.restore(out, "rocksdb", "purchases", Map.of()))
        .isEqualTo(SampleOperator.getExpectedEntries());
  }

  @Test
  void reportsSameChangesInDryRunWithoutWriting() {
    Path out = temporary.resolve("out");
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                "rewrite",
                "--json",
                SnapshotFormatFixture.HEAP.getPath(),
                out,
                "--rename-state",
                "total=sum",
                "--delete-key",
                "user-4"));
    JsonNode dryRun =
        CliResult.run(Stream.concat(arguments.stream(), Stream.of("--dry-run")).toArray())
            .assertSuccess()
            .parseJson();
    assertThat(out).doesNotExist();
    assertThat(dryRun.get("changes").valueStream().map(JsonNode::asString))
        .containsExactly("Rename state orders/total to sum", "Delete the key user-4: 9 records");
    assertThat(CliResult.run(arguments.toArray()).assertSuccess().parseJson().get("changes"))
        .isEqualTo(dryRun.get("changes"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --drop nobody                               | 2 | No operator has the uid, name or id
          --drop-state orders/nothing                 | 2 | No state is named
          --rename-state total                        | 2 | Expected --rename-state
          --rename-state total=                       | 2 | must have 1 to
          --rename-state total=total                  | 2 | already has that name
          --rename-state total=items                  | 2 | two states named
          --rename-state offsets=rules                | 2 | two states named
          --drop-state total --rename-state total=sum | 2 | edited twice
          --drop orders --drop-state total            | 2 | both dropped and edited
          --map orders=feed                           | 2 | would go to one operator
          --map orders=x --map feed=x                 | 2 | would go to one operator
          --map orders=x --map orders=y               | 2 | mapped twice
          --delete-key nobody                         | 2 | no record matches
          --delete-key feed=user-1                    | 2 | no record matches
          --delete-where total=value<0                | 2 | no row matches
          --delete-where total=nonsense               | 2 | The condition on orders/total failed
          --delete-where total                        | 2 | Expected --delete-where
          --drop-state total --delete-where total=1=1 | 2 | both dropped and edited
          --purge-expired --at now                    | 2 | records no state
          --purge-expired --ttl total=1d              | 2 | must be used together
          --purge-expired --at now --ttl total=1d     | 2 | no row matches
          --purge-expired --at now --ttl tags=1d      | 2 | has no TTL
          --purge-expired --at now --ttl 1d           | 2 | Expected --ttl
          --purge-expired --at now --ttl total=1d --ttl total=1ms | 2 | two TTLs
          --ttl total=1d                              | 2 | used only by
          --max-parallelism 256                       | 2 | already has
          --max-parallelism orders=1                  | 2 | from its parallelism, 2
          --max-parallelism 40000                     | 2 | to 32768
          --kafka-offset orders=5                     | 2 | No Kafka source
          --kafka-offset orders=-5                    | 2 | Expected --kafka-offset
          """)
  void rejectsInvalidOrLossyEdit(String edits, int exitCode, String message) {
    Path out = temporary.resolve("out");
    CliResult.run(
            Stream.concat(
                    Stream.of("rewrite", SnapshotFormatFixture.FULL_CHECKPOINT.getPath(), out),
                    Stream.of(edits.split(" ", -1)))
                .toArray())
        .assertError(exitCode, message);
    assertThat(out).doesNotExist();
  }
}
