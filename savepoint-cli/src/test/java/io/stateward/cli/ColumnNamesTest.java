package io.stateward.cli;

import static io.stateward.cli.RunningSqlJob.dumpRows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.MetadataWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/// The commands show and accept the column names of a [RunningSqlJob].
class ColumnNamesTest {
  @TempDir static Path directory;
  @AutoClose private static RunningSqlJob job;

  @TempDir Path temp;

  @BeforeAll
  static void startJob() throws Exception {
    job = new RunningSqlJob(directory);
  }

  @Test
  void keepsReleasedRowShapeWithoutNames() {
    JsonNode row = dumpRows(job.savepoint, "--state=accState", "--key=1").getFirst();

    assertThat(row.propertyNames()).containsExactly("operator", "uid", "state", "key", "value");
    assertThat(row.get("key")).hasToString("[1]");
    assertThat(row.get("value").toString()).matches("\\[\\d+0,\\d+]");
    assertThat(
            runQuery(
                job.savepoint,
                "SELECT sum(value.f0) = 10 * sum(value.f1) AS matches FROM accState"))
        .isEqualTo("{\"matches\":true}");
  }

  @Test
  void namesKeysAccumulatorsAndOperators() {
    JsonNode positional =
        dumpRows(job.savepoint, "--state=accState", "--key=1").getFirst().get("value");

    for (String key : List.of("1", "[1]", "{\"customer\":1}")) {
      JsonNode row =
          dumpRows(job.savepoint, "--names", "--state=accState", "--key", key).getFirst();
      assertThat(row.get("name").asString()).startsWith("GroupAggregate");
      assertThat(row.get("key")).hasToString("{\"customer\":1}");
      assertThat(row.get("value"))
          .hasToString(
              "{\"total\":%s,\"count\":%s}".formatted(positional.get(0), positional.get(1)));
    }
    assertThat(
            runQuery(
                job.savepoint,
                "SELECT value.total FROM accState WHERE key.customer = 1",
                "--names"))
        .isEqualTo("{\"total\":" + positional.get(0) + "}");
  }

  @Test
  void namesMapKeysAndNestedRows() {
    JsonNode row = dumpRows(job.savepoint, "--names", "--state=left-records").getFirst();

    assertThat(row.get("mapKey").propertyNames()).containsExactly("id", "address");
    assertThat(row.at("/mapKey/address").propertyNames()).containsExactly("city", "zip");
  }

  @Test
  void showsColumnsInInspectAndReport() throws IOException {
    String type = "ROW<total INT, count BIGINT>";
    assertThat(CliResult.run("inspect", job.savepoint).assertSuccess().out())
        .contains("keyed by ROW<customer INT>", type);
    JsonNode document = CliResult.run("inspect", "--json", job.savepoint).parseJson();
    assertThat(document.findValuesAsString("type")).contains("ROW<INT, BIGINT>");
    assertThat(document.findValues("columns"))
        .map(JsonNode::toString)
        .contains("[\"total\",\"count\"]");

    CliResult.run("report", job.savepoint, "-o", temp.resolve("report.html")).assertSuccess();
    assertThat(temp.resolve("report.html")).content(UTF_8).contains(type.substring(4));
  }

  @Test
  void setsAColumnByItsName() {
    Path output = temp.resolve("set");
    CliResult.run(
            "rewrite",
            job.savepoint,
            output,
            "--set=accState=value.total = 7",
            "--where=key.customer = 1")
        .assertSuccess();

    assertThat(
            runQuery(output, "SELECT key.customer FROM accState WHERE value.total = 7", "--names"))
        .isEqualTo("{\"customer\":1}");
  }

  @Test
  void erasesAValueFromAJoinAndALiteralFromTheManifest() {
    String city =
        dumpRows(job.savepoint, "--state=left-records").getFirst().at("/mapKey/1/0").asString();
    Path output = temp.resolve("erased");

    assertThat(
            CliResult.run(
                    "rewrite",
                    job.savepoint,
                    output,
                    "--delete-matching=" + city,
                    "--delete-matching=Val-d'Isère")
                .assertSuccess()
                .out())
        .contains("/left-records: 1 row", "Remove the job manifest");
    CliResult.run("search", output, city, "--substring").assertExitCode(1);
  }

  @Test
  void acceptsPositionalAndNamedConditions() {
    for (String column : List.of("f0", "customer")) {
      Path output = temp.resolve(column);
      CliResult.run(
              "rewrite", job.savepoint, output, "--delete-where", "accState=key." + column + " = 1")
          .assertSuccess();
      assertThat(dumpRows(output, "--state=accState"))
          .map(row -> row.get("key").toString())
          .containsExactly("[2]");
    }
    assertThat(
            CliResult.run(
                    "rewrite",
                    job.savepoint,
                    temp.resolve("none"),
                    "--delete-where",
                    "accState=value.typo = 1")
                .assertExitCode(2)
                .err())
        .contains("typo");
  }

  @Test
  void takesNamesFromSnapshotJob() {
    assertThat(
            CliResult.run("dump", "--names", job.lastCheckpoint, "--state=accState")
                .assertSuccess()
                .err())
        .contains("no complete job manifest", "--snapshot-job");
    assertThat(dumpRows(job.lastCheckpoint, "--snapshot-job", job.script, "--state=accState"))
        .hasSize(2)
        .allSatisfy(
            row -> assertThat(row.get("value").propertyNames()).containsExactly("total", "count"));
  }

  @Test
  void passesNamesToBatchJob() throws IOException {
    Path output = temp.resolve("rows.jsonl");
    CliResult.run(
            "dump",
            job.clusterFlag,
            "-p",
            1,
            "--snapshot-job",
            job.script,
            job.lastCheckpoint,
            "--state=accState",
            "-o",
            output)
        .assertSuccess();

    assertThat(Files.readAllLines(output)).hasSize(2).allMatch(row -> row.contains("{\"total\":"));
  }

  @Test
  void comparesWithNamesOfEitherSnapshot() throws IOException {
    Path bare = copyWithMetadata(metadata -> metadata.withManifest(null));

    CliResult.run("diff", "--rows", "--names", job.savepoint, bare).assertSuccess();
    assertThat(
            CliResult.run("diff", "--rows", "--names", bare, job.laterSavepoint)
                .assertExitCode(1)
                .out())
        .contains("{\"key\":{\"customer\":");
  }

  @Test
  void takesMissingOperatorNamesFromManifest() throws IOException {
    Path unnamed =
        copyWithMetadata(metadata ->
            metadata.withOperators(
                metadata.operators().stream()
                    .map(entry -> entry.withIdentity(entry.id(), null, null))
                    .toList()));

    assertThat(CliResult.run("inspect", "--json", unnamed).parseJson().get("operators"))
        .map(operator -> operator.get("name").asString(""))
        .anyMatch(name -> name.startsWith("GroupAggregate"));
  }

  @Test
  void deletesKeyGivenByColumnName() {
    Path output = temp.resolve("output");
    CliResult.run("rewrite", job.savepoint, output, "--delete-key", "{\"customer\":1}")
        .assertSuccess();

    assertThat(dumpRows(output, "--state=accState"))
        .map(row -> row.get("key").toString())
        .containsExactly("[2]");
  }

  private Path copyWithMetadata(UnaryOperator<Metadata> edit) throws IOException {
    Path copy = FileTreeUtils.copyTree(job.savepoint, temp.resolve("copy"));
    try (Snapshot snapshot = Snapshot.open(job.savepoint.toString());
        OutputStream out = Files.newOutputStream(copy.resolve(Metadata.FILE_NAME))) {
      MetadataWriter.write(edit.apply(snapshot.metadata()), out);
    }
    return copy;
  }

  private static String runQuery(Path snapshot, String sql, Object... options) {
    return CliResult.run(
            Stream.concat(Stream.of("query", "--format=jsonl", snapshot, sql), Stream.of(options))
                .toArray())
        .assertSuccess()
        .out()
        .strip();
  }
}
