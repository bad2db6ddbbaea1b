package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.types.OrderStateJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Tests the statements that `query` accepts, table name resolution, and the output of edge-case
/// values.
class QueryStatementTest {
  @TempDir Path directory;

  @Test
  void rejectsAmbiguousTableName() {
    runQuery("FROM SEEN").assertError(2, "Several states", "seen", "Seen");
    runQuery("FROM _coordinator").assertError(2, "Several states", "shop/_coordinator");
    runQuery("FROM \"shop/pg_class\"").assertError(2, "Several states");
    runQuery("FROM query_table('pg_class')").assertError(2, "query_table");
    runQuery("FROM (SHOW pg_class)").assertError(2, "DESCRIBE");
    CliResult.run("dump", getSavepoint(), "--state", "shop/pg_class")
        .assertError(2, "shop/pg_class");
  }

  @Test
  void listsDistinctTablePerState() {
    List<String> names = runQuery("SHOW TABLES").assertSuccess().out().lines().skip(1).toList();
    List<String> counts =
        names.stream()
            .filter(name -> name.endsWith("pg_class") || name.endsWith("_coordinator"))
            .map(name ->
                runQuery("SELECT DISTINCT operator, state FROM \"" + name + "\"")
                    .assertSuccess()
                    .out())
            .toList();

    assertThat(counts).hasSize(4).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE seen SET value = 1",
        "UPDATE seen SET value = 1 RETURNING key",
        "/* comment */ delete FROM seen",
        "INSERT INTO seen SELECT * FROM seen",
        "TRUNCATE seen",
        "DROP TABLE seen",
        "ALTER TABLE seen RENAME TO other",
        "CREATE TABLE copied AS FROM seen",
        "COPY seen FROM 'rows.csv'",
        "EXPLAIN ANALYZE DELETE FROM seen",
        "WITH gone AS (DELETE FROM seen RETURNING *) FROM gone",
        "DELETE FROM seen; SELECT count(*) FROM seen"
      })
  void rejectsWriteStatementAndSuggestsRewrite(String sql) {
    runQuery(sql).assertError(2, "rewrite");
  }

  @Test
  void writesAndReadsFiles() throws IOException {
    Path file = directory.resolve("to; keys.csv");

    runQuery("COPY (SELECT key FROM pg_class WHERE key <> ') TO x' LIMIT 3) TO '" + file + "'")
        .assertSuccess();
    assertThat(Files.readAllLines(file)).hasSize(4);
    assertThat(
            runQuery("SELECT count(*) FROM seen JOIN '" + file + "' USING (key)")
                .assertSuccess()
                .out())
        .endsWith("\n3\n");
    runQuery("COPY Seen (value) TO '" + file + "' (HEADER false);").assertSuccess();
    assertThat(Files.readAllLines(file)).hasSize(OrderStateJob.KEY_COUNT).containsOnly("1");
    assertThat(runQuery("EXPLAIN SELECT key FROM seen").assertSuccess().out())
        .contains("physical_plan");
    assertThat(runQuery("SHOW \"data.csv\"").assertSuccess().out()).contains("\nuid,VARCHAR");
  }

  @Test
  void reportsValueMissingFromOutput() {
    assertThat(runQuery("SELECT max(value.expires) FROM orders").assertExitCode(1).err())
        .contains("value.expires of shop/orders");
    assertThat(runQuery("SELECT * FROM orders WHERE key = 'user-1'").assertSuccess().out())
        .contains("\"\"expires\"\":null", "+292278994-08-17T07:12:55.807Z");
    runQuery("SELECT count(*) FILTER (value.expires IS NULL) FROM orders")
        .assertError(3, "value.expires");
    runQuery("SELECT value.expires AS e FROM orders WHERE e IS NULL")
        .assertError(3, "value.expires");
  }

  @Test
  void escapesUnpairedSurrogateInCsvAndJsonLines() throws IOException {
    for (String name : List.of("rows.csv", "rows.jsonl")) {
      Path file = directory.resolve(name);

      CliResult.run("dump", getSavepoint(), "--state", "text", "-o", file).assertSuccess();

      assertThat(Files.readString(file)).contains("😀 cut \\uD83D", "\\uDE00 tail");
    }
    assertThat(
            CliResult.run("dump", getSavepoint(), "--state", "text", "--format", "csv")
                .assertSuccess()
                .out())
        .contains("😀 cut \\uD83D");
  }

  private static Path getSavepoint() {
    return OrderStateJob.getSnapshot("savepoint");
  }

  private static CliResult runQuery(String sql) {
    return CliResult.run("query", getSavepoint(), sql, "--format", "csv");
  }
}
