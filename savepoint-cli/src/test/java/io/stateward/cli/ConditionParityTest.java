package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.row.Row;
import io.stateward.savepoint.row.Rows;
import io.stateward.testdata.types.OrderStateJob;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/// `rewrite --delete-where` deletes exactly the rows that `query` selects, or both reject the
/// condition.
class ConditionParityTest {
  /// For each state, a SQL expression that gives a unique numeric id per row.
  private static final Map<String, String> ID_EXPRESSIONS =
      Map.of(
          "orders", "value.id",
          "profiles", "key[6:]::BIGINT",
          "total", "value",
          "history", "value",
          "prices", "value");

  private static final List<String> STATES = ID_EXPRESSIONS.keySet().stream().sorted().toList();

  @TempDir Path directory;

  static IntStream getSeeds() {
    return IntStream.range(0, 6);
  }

  @ParameterizedTest
  @MethodSource("getSeeds")
  void deletesSelectedRowsLocally(int seed) {
    assertParity(seed, seed % 3 == 2 ? List.of("--max-parallelism", "32") : List.of());
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 101})
  void deletesSelectedRowsInBatchJob(int seed) {
    assertParity(seed, List.of("-t", "local", "-p", "2"));
  }

  @Test
  void evaluatesSubqueryOverAnotherState() {
    String condition = "key NOT IN (SELECT key FROM tags)";

    assertThat(countRows("seen", condition).assertSuccess().out()).isEqualTo("n\n0\n");
    deleteWhere("seen", condition).assertError(2, "no row matches");
  }

  @Test
  void preservesOtherFieldsOfOutOfRangeValue() {
    assertThat(
            runQuery(getSavepoint(), "SELECT sum(value.amount) AS n FROM orders")
                .assertSuccess()
                .out())
        .isEqualTo("n\n30000\n");
    assertThat(
            runQuery(getSavepoint(), "SELECT sum(value[1].amount) AS n FROM batches")
                .assertSuccess()
                .out())
        .isEqualTo("n\n30000\n");
    assertThat(deleteWhere("orders", "value.amount IS NULL").assertSuccess().out())
        .contains("100 rows");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          orders   | value.expires IS NULL                                            | value.expires
          orders   | ORDERS.Value.EXPIRES IS NULL                                     | value.expires
          orders   | value['expires'] IS NULL                                         | value.expires
          orders   | (value).expires IS NULL                                          | value.expires
          orders   | value.expires.epoch() > 5                                        | value.expires
          orders   | value::VARCHAR LIKE '%NULL%'                                     | value.expires
          orders   | orders::VARCHAR LIKE '%NULL%'                                    | value.expires
          orders   | COLUMNS('val.*')::VARCHAR LIKE '%NULL%'                          | value.expires
          orders   | #5::VARCHAR LIKE '%NULL%'                                        | value.expires
          orders   | untyped IS NULL OR value.expires IS NULL                         | value.expires
          orders   | EXISTS (FROM tags WHERE orders.value.expires IS NULL)            | value.expires
          batches  | value[1].expires IS NULL                                         | value[].expires
          total    | key IN (SELECT key FROM orders WHERE value.expires IS NULL)      | value.expires
          total    | value < (SELECT count(value.expires) FROM orders)                | value.expires
          total    | value < (SELECT count(*) FROM (SELECT DISTINCT * FROM orders))   | value.expires
          total    | value < (SELECT count(*) FROM orders a NATURAL JOIN orders b)    | value.expires
          total    | value < (SELECT count(*) FROM orders a JOIN orders b USING (value)) | value.expires
          total    | value < (SELECT count(e.expires) FROM orders o(a, b, c, d, e))   | value.expires
          total    | value < (WITH c AS (FROM orders) SELECT count(value.expires) FROM c) | value.expires
          total    | value < (SELECT count(v.expires) FROM (SELECT value v FROM orders)) | value.expires
          profiles | value.counter IS NULL                                            | undecoded
          total    | value < (SELECT count(*) FROM counters)                          | undecoded
          """)
  void rejectsConditionThatReadsInvalidField(String state, String condition, String cause) {
    countRows(state, condition).assertError(3, cause);
    deleteWhere(state, condition).assertError(3, cause);
    assertThat(directory.resolve("output")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          orders  | untyped IS NOT NULL                                                     | 50
          orders  | untyped IS NULL AND epoch(value.expires) < 12                           | 10
          orders  | value['id'] < 7                                                         | 7
          orders  | key IN (SELECT key FROM tags WHERE value = 'tag-0')                     | 60
          orders  | EXISTS (SELECT * FROM orders o WHERE o.value.id = 2 * orders.value.id)  | 150
          batches | value[1].amount IS NULL                                                 | 100
          total   | key IN (WITH c AS (FROM orders) SELECT key FROM c WHERE value.id < 9)   | 9
          seen    | value = 0 AND key IN (SELECT key FROM Seen WHERE value = 1 LIMIT 4)     | 4
          """)
  void acceptsConditionThatReadsOnlyValidFields(String state, String condition, int expected) {
    assertThat(countRows(state, condition).assertSuccess().out())
        .isEqualTo("n\n" + expected + "\n");
    assertThat(deleteWhere(state, condition).assertSuccess().out())
        .contains(" " + expected + " rows");
  }

  @Test
  void rejectsConditionWithUnbalancedParentheses() {
    deleteWhere("total", "false) UNION SELECT (5").assertError(2, "syntax error");
  }

  private void assertParity(int seed, List<String> options) {
    var random = new Random(seed * 0x9e3779b97f4a7c15L);
    Path input = OrderStateJob.getSnapshot(seed % 2 == 0 ? "savepoint" : "checkpoint");
    Path output = directory.resolve("output");
    List<Object> arguments = new ArrayList<>(List.of("rewrite", input, output));
    arguments.addAll(options);
    Map<String, List<Long>> expectedIds = new LinkedHashMap<>();
    for (String state : STATES) {
      String condition;
      List<Long> selected;
      do {
        condition = generateCondition(state, random, 2);
        String sql =
            "SELECT %s FROM %s WHERE %s".formatted(ID_EXPRESSIONS.get(state), state, condition);
        CliResult result = runQuery(input, sql);
        // Loading the state profiles reports its undecoded field.
        result.assertExitCode((state + condition).contains("profiles") ? 1 : 0);
        selected = result.out().lines().skip(1).map(Long::valueOf).toList();
      } while (selected.isEmpty());
      arguments.addAll(List.of("--delete-where", state + "=" + condition));
      List<Long> remaining = new ArrayList<>(readIds(input, state));
      remaining.removeAll(selected);
      expectedIds.put(state, remaining);
    }

    CliResult.runWithEnvironment(
            Map.of("STATEWARD_RUN_DIR", directory.resolve("run").toString()), arguments.toArray())
        .assertSuccess();

    expectedIds.forEach((state, expected) ->
        assertThat(readIds(output, state))
            .as("state %s after %s", state, arguments)
            .containsExactlyInAnyOrderElementsOf(expected));
  }

  private static String generateCondition(String state, Random random, int depth) {
    String id = state + "." + ID_EXPRESSIONS.get(state);
    String other = random.nextInt(3) == 0 ? state : STATES.get(random.nextInt(STATES.size()));
    String otherId = "o." + ID_EXPRESSIONS.get(other);
    String negation = random.nextBoolean() ? "NOT " : "";
    int modulus = random.nextInt(2, 7);
    return switch (random.nextInt(depth == 0 ? 6 : 9)) {
      case 0 -> "%s %% %d = 1".formatted(id, modulus);
      case 1 ->
          "key %sIN (SELECT key FROM %s o WHERE %s %% %d = 0)"
              .formatted(negation, other, otherId, modulus);
      case 2 -> "%s > (SELECT median(%s) FROM %s o)".formatted(id, otherId, other);
      case 3 ->
          "%sEXISTS (FROM \"shop/%s\" o WHERE %s = %s + %d)"
              .formatted(negation, other, otherId, id, modulus);
      case 4 ->
          "%s >= (SELECT max(%s) FROM %s o WHERE o.key = %s.key)"
              .formatted(id, otherId, other, state);
      case 5 ->
          "key IN (SELECT key FROM %s GROUP BY key HAVING count(*) >= %d)"
              .formatted(other, modulus / 2);
      default ->
          "%s(%s %s %s)"
              .formatted(
                  negation,
                  generateCondition(state, random, depth - 1),
                  random.nextBoolean() ? "AND" : "OR",
                  generateCondition(state, random, depth - 1));
    };
  }

  private static List<Long> readIds(Path path, String state) {
    try (Snapshot snapshot = Snapshot.open(path.toString())) {
      return Rows.of(snapshot).state(state).list().stream()
          .map(ConditionParityTest::getId)
          .toList();
    }
  }

  private static long getId(Row row) {
    return switch (row.value()) {
      case Long id -> id;
      case Map<?, ?> fields -> (Long) fields.get("id");
      default -> Long.parseLong(row.key().toString().substring("user-".length()));
    };
  }

  private static Path getSavepoint() {
    return OrderStateJob.getSnapshot("savepoint");
  }

  private static CliResult runQuery(Path snapshot, String sql) {
    return CliResult.run("query", snapshot, sql, "--format", "csv");
  }

  private static CliResult countRows(String state, String condition) {
    return runQuery(getSavepoint(), "SELECT count(*) AS n FROM " + state + " WHERE " + condition);
  }

  private CliResult deleteWhere(String state, String condition) {
    Path output = directory.resolve("output");
    return CliResult.run(
        "rewrite", getSavepoint(), output, "--delete-where", state + "=" + condition);
  }
}
