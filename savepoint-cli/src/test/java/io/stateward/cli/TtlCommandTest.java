package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.KNOWN_TIMESTAMPS;
import static io.stateward.cli.SnapshotFixtures.KNOWN_TIMESTAMPS_KEY_COUNT;
import static io.stateward.cli.SnapshotFixtures.RECORDED_TTL;
import static io.stateward.testdata.types.KnownTimestampsJob.MARKUP_TEXT;
import static io.stateward.testdata.types.KnownTimestampsJob.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class TtlCommandTest {
  private static final String CLASSES = AllStateKindsTest.getJobClassPath();

  @Test
  void countsEachValueListElementAndMapEntry() {
    JsonNode ttl =
        CliResult.run(
                "ttl",
                KNOWN_TIMESTAMPS,
                "--at",
                NOW,
                "--ttl",
                "2 h",
                "--ttl",
                MARKUP_TEXT + "=20h",
                "-C",
                CLASSES,
                "--json")
            .assertSuccess()
            .parseJson();

    JsonNode values = findState(ttl, "deduplicate-state");
    assertThat(getLongFields(values, "ttlMillis", "rows", "expiredRows"))
        .containsExactly(7_200_000L, 600L, 480L);
    assertThat(values.get("newest").asString()).isEqualTo(NOW.toString());
    assertThat(values.get("oldest").asString())
        .isEqualTo(NOW.minus(Duration.ofMinutes(KNOWN_TIMESTAMPS_KEY_COUNT - 1)).toString());
    assertThat(getLongFields(findState(ttl, MARKUP_TEXT), "rows", "expiredRows"))
        .containsExactly(1200L, 400L);
    assertThat(getLongFields(findState(ttl, "prices"), "rows", "expiredRows"))
        .containsExactly(1200L, 480L);
    assertThat(getLongFields(findState(ttl, "sessions"), "rows", "expiredRows"))
        .containsExactly(2L, 0L);
    assertThat(values.get("forecast").findValues("rows"))
        .hasSize(12)
        .allMatch(rows -> rows.asInt() == 10);
    assertThat(values.at("/forecast/0/by").asString()).isEqualTo("2027-01-05T08:10:00Z");
    assertThat(
            getLongFields(
                values.get("ages").get(values.get("ages").size() - 1), "fromMillis", "rows"))
        .containsExactly(Duration.ofHours(6).toMillis(), 240L);
  }

  @Test
  void printsAHistogramAndExplainsDeduplication() {
    assertThat(
            CliResult.run(
                    "ttl",
                    KNOWN_TIMESTAMPS,
                    "--at",
                    NOW,
                    "--ttl",
                    "deduplicate-state=6h",
                    "-C",
                    CLASSES)
                .assertSuccess()
                .out())
        .contains(
            "aged/deduplicate-state: value state, TTL 6 h (from --ttl)\n  600 rows, ",
            "  Expired: 240 rows, ",
            "ages run from each key's first record")
        .containsPattern("\n  3 h to 6 h +180 .*█+\n")
        .containsPattern("\n  2027-01-05T14:00:00Z +30 ");
  }

  @Test
  void splitsHistogramBucketAtTtl() {
    assertThat(
            CliResult.run(
                    "ttl",
                    KNOWN_TIMESTAMPS,
                    "--at",
                    NOW,
                    "--ttl",
                    "deduplicate-state=250min",
                    "-C",
                    CLASSES)
                .assertSuccess()
                .out())
        .containsPattern("\n  3 h to 250 min +70 .*\n  250 min to 6 h +110 ");
  }

  @Test
  void reportsSnapshotOlderThanTtl() {
    Object later = NOW.plus(Duration.ofDays(9));

    assertThat(
            CliResult.run("ttl", KNOWN_TIMESTAMPS, "--at", later, "--ttl", "6h", "-C", CLASSES)
                .assertSuccess()
                .out())
        .contains("Even the newest row has expired; --at " + NOW + " shows");
    assertThat(
            CliResult.run("ttl", KNOWN_TIMESTAMPS, "--at", NOW, "--ttl", "6h", "-C", CLASSES)
                .assertSuccess()
                .out())
        .doesNotContain("Even the newest");
  }

  @Test
  void reportsOnlyAgesIfTtlIsUnknown() {
    JsonNode prices =
        findState(
            CliResult.run("ttl", KNOWN_TIMESTAMPS, "-C", CLASSES, "--json")
                .assertSuccess()
                .parseJson(),
            "prices");

    assertThat(List.of("ttlMillis", "expiredRows", "expiredBytes"))
        .allMatch(name -> prices.get(name).isNull());
    assertThat(prices.get("ages")).isNotEmpty();
    assertThat(prices.get("forecast")).isEmpty();
    assertThat(CliResult.run("ttl", KNOWN_TIMESTAMPS, "-C", CLASSES).out())
        .contains("aged/prices: map state, with a TTL that the snapshot does not record")
        .doesNotContain("Expired:");
  }

  @Test
  void usesTtlRecordedByStatewardBackend() {
    String later = SnapshotFixtures.END_TIME.plus(Duration.ofHours(1)).toString();

    String out =
        CliResult.run("ttl", RECORDED_TTL, "--at", later, "--ttl", "sliding/seen=1d")
            .assertSuccess()
            .out();

    assertThat(out)
        .contains("the snapshot is from")
        .containsPattern(
            "fixed/seen: value state, TTL 1 h\n.*\n  Expired: 10 rows.*\n.*first record")
        .containsPattern(
            "sliding/seen: value state, TTL 1 d \\(from --ttl; the job's is 1 h\\)\n.*\n  Expired: 0 rows.*\n.*latest record");
  }

  @ParameterizedTest
  @MethodSource("io.stateward.cli.SnapshotFixtures#listFormats")
  void matchesRowAndByteCountsOfScan(String format) {
    Object snapshot = SnapshotFixtures.getAllStateKindsSnapshot(format);
    JsonNode scanned =
        CliResult.run("inspect", snapshot, "--scan", "--json", "-C", CLASSES)
            .assertSuccess()
            .parseJson();

    JsonNode ttl =
        CliResult.run("ttl", snapshot, "--json", "--ttl", "1ms", "-C", CLASSES)
            .assertSuccess()
            .parseJson();

    List<JsonNode> statesWithTtl =
        scanned.findParents("ttl").stream().filter(state -> state.get("ttl").asBoolean()).toList();
    assertThat(ttl.get("states")).hasSize(5).hasSameSizeAs(statesWithTtl);
    for (JsonNode state : statesWithTtl) {
      assertThat(
              getLongFields(
                  findState(ttl, state.get("name").asString()), "expiredRows", "expiredBytes"))
          .isEqualTo(getLongFields(state, "rows", "bytes"));
    }
  }

  @Test
  void listsLargeStatesWithoutTtl() {
    assertThat(
            CliResult.run("ttl", SnapshotFixtures.getCartSnapshot("first/native"))
                .assertSuccess()
                .out())
        .startsWith("No state has a TTL.\n\nLarge states with no TTL")
        .contains("cart/history")
        .doesNotContain("cart/status");
  }

  @Test
  void reportsListWithUndecodableTimestamps() {
    CliResult ttl =
        CliResult.run("ttl", KNOWN_TIMESTAMPS, "--ttl", "1ms", "--json").assertExitCode(1);

    assertThat(getLongFields(findState(ttl.parseJson(), "sessions"), "untimedRows", "expiredRows"))
        .containsExactly(1L, 0L);
    assertThat(ttl.err()).contains("aged/sessions", "--classpath");
  }

  @Test
  void rejectsInvalidFlags() {
    CliResult.run("ttl", KNOWN_TIMESTAMPS, "--ttl", "soon").assertError(2, "--ttl", "'soon'");
    CliResult.run("ttl", KNOWN_TIMESTAMPS, "--ttl", "0s").assertError(2, "--ttl");
    CliResult.run("ttl", KNOWN_TIMESTAMPS, "--ttl", "nope=1h")
        .assertError(2, "No state is named 'nope'");
    CliResult.run("ttl", KNOWN_TIMESTAMPS, "--at", "2027-01-05 08:00").assertError(2, "--at");
    CliResult.run("ttl", SnapshotFixtures.getCartSnapshot("first/native"), "--ttl", "total=1h")
        .assertError(2, "has no TTL");
  }

  private static JsonNode findState(JsonNode ttl, String name) {
    return ttl.get("states")
        .valueStream()
        .filter(state -> state.get("state").asString().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private static List<Long> getLongFields(JsonNode object, String... names) {
    return List.of(names).stream().map(name -> object.get(name).asLong()).toList();
  }
}
