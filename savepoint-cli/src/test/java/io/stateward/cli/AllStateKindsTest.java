package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.getAllStateKindsSnapshot;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.metadata.OperatorId;
import io.stateward.testdata.types.AllStateKindsJob;
import io.stateward.testdata.types.SerializerTestCases;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/// `dump` prints exactly the rows that [AllStateKindsJob] wrote, for every state kind and type.
class AllStateKindsTest {
  private static final String FORMATS = "io.stateward.cli.SnapshotFixtures#listFormats";
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).build();
  private static final List<JsonNode> EXPECTED_ROWS =
      AllStateKindsJob.getExpectedRows().stream().map(JSON::readTree).toList();

  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource(FORMATS)
  void dumpsWithoutUserClasses(String format) throws Exception {
    CliResult dump =
        IsolatedJvm.run(
            directory, Stateward.class.getName(), "dump", getAllStateKindsSnapshot(format));

    dump.assertExitCode(1);
    List<JsonNode> rows = parseRows(dump);
    assertThat(rows.stream().filter(row -> !isOpaque(row)))
        .containsExactlyInAnyOrderElementsOf(
            EXPECTED_ROWS.stream().filter(row -> !isOpaque(row)).toList());
    List<JsonNode> opaque = rows.stream().filter(AllStateKindsTest::isOpaque).toList();
    if (format.startsWith("heap") && !format.endsWith("canonical")) {
      assertThat(opaque).isEmpty();
      assertThat(dump.err().lines())
          .hasSize(AllStateKindsJob.KEY_COUNT)
          .allMatch(
              line -> line.matches("error: Operator opaque .* key group \\d+: .*--classpath"));
    } else {
      assertThat(opaque)
          .hasSize(AllStateKindsJob.KEY_COUNT * SerializerTestCases.createOpaqueCases().size())
          .allMatch(row -> row.get("value").has("undecoded") && row.get("value").has("base64"));
      assertThat(dump.err()).contains(opaque.size() + " rows left undecoded", "UserTypes$Session");
    }
  }

  @ParameterizedTest
  @MethodSource(FORMATS)
  void dumpsKryoAndCustomValuesWithTheClassPath(String format) {
    CliResult dump =
        CliResult.run("dump", getAllStateKindsSnapshot(format), "--classpath", getJobClassPath())
            .assertSuccess();

    assertThat(parseRows(dump)).containsExactlyInAnyOrderElementsOf(EXPECTED_ROWS);
    assertThat(dump.err()).isEmpty();
  }

  /// Flink's Scala support changes Kryo's registration ids, so decoding needs the cluster's Flink
  /// jars as well as the job's classes.
  @Test
  void prefersFlinkFromUserClassPath() throws Exception {
    Object[] dump = {
      Stateward.class.getName(), "dump", getAllStateKindsSnapshot(), "-C", getJobClassPath()
    };
    assertThat(IsolatedJvm.run(directory, dump).assertExitCode(1).err())
        .contains("the cluster's lib/");

    dump[dump.length - 1] = IsolatedJvm.FULL_CLASS_PATH;

    assertThat(parseRows(IsolatedJvm.run(directory, dump).assertSuccess()))
        .containsExactlyInAnyOrderElementsOf(EXPECTED_ROWS);
  }

  @ParameterizedTest
  @MethodSource(FORMATS)
  void reportsEqualRowsAcrossFormats(String format) {
    Path canonical = getAllStateKindsSnapshot(format.replaceFirst("/.*", "/canonical"));

    CliResult diff =
        CliResult.run(
                "diff",
                canonical,
                getAllStateKindsSnapshot(format),
                "--rows",
                "-C",
                getJobClassPath())
            .assertSuccess();

    assertThat(diff.out()).contains("Same rows: " + EXPECTED_ROWS.size() + " rows compared.");
  }

  @ParameterizedTest
  @ValueSource(strings = {"user-1", "\"user-1\"", "1", "[\"t\", 1]"})
  void findsTheRowsOfOneKeyInEveryFormat(String key) {
    JsonNode expectedKey = JSON.readTree(key.equals("user-1") ? "\"user-1\"" : key);
    List<JsonNode> expected =
        EXPECTED_ROWS.stream().filter(row -> expectedKey.equals(row.get("key"))).toList();
    for (String format : SnapshotFixtures.listFormats()) {
      CliResult dump =
          CliResult.run(
                  "dump", getAllStateKindsSnapshot(format), "--key", key, "-C", getJobClassPath())
              .assertSuccess();

      assertThat(parseRows(dump))
          .as(format)
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  static String getJobClassPath() {
    return AllStateKindsJob.class.getProtectionDomain().getCodeSource().getLocation().toString();
  }

  private static boolean isOpaque(JsonNode row) {
    return row.get("uid").asString().equals(AllStateKindsJob.OPAQUE_UID);
  }

  /// Parses the rows of `dump`, after validating and normalizing `operator` and `lastWrite`, which
  /// the job cannot predict.
  private static List<JsonNode> parseRows(CliResult dump) {
    return dump.out()
        .lines()
        .<JsonNode>map(line -> {
          ObjectNode row = (ObjectNode) JSON.readTree(line);
          assertThat(row.remove("operator").asString())
              .isEqualTo(OperatorId.ofUid(row.get("uid").asString()).toString());
          if (row.has("lastWrite")) {
            assertThat(Instant.parse(row.get("lastWrite").asString()))
                .isBetween(SnapshotFixtures.START_TIME, SnapshotFixtures.END_TIME);
            row.put("lastWrite", AllStateKindsJob.TIMESTAMP_PLACEHOLDER);
          }
          return row;
        })
        .toList();
  }
}
