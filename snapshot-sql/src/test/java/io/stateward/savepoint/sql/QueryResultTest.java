package io.stateward.savepoint.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.value.Json;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.duckdb.DuckDBDriver;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The projection and the prefetching of a result change neither its rows nor their order.
class QueryResultTest {
  private static Connection connection;

  @BeforeAll
  static void openConnection() throws SQLException {
    var settings = new Properties();
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    connection = new DuckDBDriver().connect("jdbc:duckdb:", settings);
  }

  @AfterAll
  static void closeConnection() throws SQLException {
    connection.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT 'é😀' || chr(0) AS a, '' AS a, NULL::VARCHAR, NULL, '\\xAA'::BLOB, '[1]'::JSON",
        "SELECT {'a''b': 'x', 'C d': {n: NULL::VARCHAR, l: ['y'], m: MAP {1: {z: 2}}}} AS s",
        "SELECT NULL::STRUCT(a VARCHAR), {a: NULL}::STRUCT(a STRUCT(b INT)), [{a: 'x'}]",
        "SELECT {t: TIMESTAMP '2027-01-05 08:00:00.5', i: TIMESTAMPTZ '2027-01-05 08:00:00+01'}",
        "SELECT {d: DATE '2027-01-05', n: 1.50, f: 0.1::FLOAT, h: 1::HUGEINT, e: 'a'::ENUM('a')}",
        "SELECT (1, 'unnamed'), union_value(tag := 'x'), MAP {'k': 'v'}, 'A' COLLATE nocase",
        "SELECT 'x' -- comment",
        "SELECT 'x'; ",
        "SELECT 'x'; -- comment",
        "SELECT 'x' WHERE false",
        "DESCRIBE SELECT 1 AS b, 'x' AS a",
        "SUMMARIZE SELECT 1 AS b, 'x' AS a",
        "SELECT {k: range::VARCHAR} FROM range(2048)",
        "SELECT {k: range::VARCHAR} FROM range(150000) ORDER BY hash(range), range",
        "SELECT range::VARCHAR AS k FROM range(5000) ORDER BY k DESC LIMIT 3000 OFFSET 5",
        "SELECT 'b' AS k UNION SELECT 'c' UNION SELECT 'a' ORDER BY k DESC",
        "WITH t AS (FROM range(9)) SELECT (range % 3)::VARCHAR, count(*) FROM t GROUP BY 1 ORDER BY 1"
      })
  void returnsRowsOfUnchangedQuery(String sql) throws SQLException {
    List<String> expected = readRows(new QueryResult(connection.prepareStatement(sql), List.of()));

    assertThat(readRows(QueryResult.runQuery(connection, sql, List.of()))).isEqualTo(expected);
  }

  @Test
  void throwsFailureOfLaterRow() throws SQLException {
    String sql = "SELECT if(range < 1500000, range, error('late')) FROM range(1500001)";
    try (QueryResult result = QueryResult.runQuery(connection, sql, List.of())) {
      assertThat(result.next()).containsExactly(0L);
      assertThatThrownBy(
              () -> {
                while (result.next() != null) {}
              })
          .isInstanceOf(SQLException.class);
    }
  }

  /// Returns the column names and the rows, as JSON.
  private static List<String> readRows(QueryResult result) throws SQLException {
    try (result) {
      List<String> lines = new ArrayList<>(List.of(Json.text(result.columns())));
      for (var row = result.next(); row != null; row = result.next()) {
        lines.add(Json.text(row));
      }
      return lines;
    }
  }
}
