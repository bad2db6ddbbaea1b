package io.stateward.savepoint.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.row.Row;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import io.stateward.savepoint.row.SqlEngine;
import io.stateward.savepoint.row.SqlEngine.MatchingRows;
import io.stateward.testdata.types.OrderStateJob;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// All tests share one database, so they also show that no statement affects a later one.
class StateDatabaseTest {
  private static Snapshot snapshot;
  private static StateDatabase database;

  @BeforeAll
  static void openDatabase() throws IOException, SQLException {
    snapshot = Snapshot.open(OrderStateJob.getSnapshot("savepoint").toString());
    database = new StateDatabase(Rows.of(snapshot), new Shortfall(), ProgressListener.NONE);
  }

  @AfterAll
  static void closeDatabase() throws SQLException {
    database.close();
    snapshot.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          SELECT max(value) FROM Seen | 1
          SELECT max(a.value), max(b.value) FROM seen a JOIN Seen b USING (key) | 0,1
          SELECT 'é', (SELECT max(Seen.value) FROM "Seen"), (SELECT max(seen.value) FROM"seen") | é,1,0
          SELECT max(a.value), max(b.value) FROM "shop/seen" a, "shop/Seen" b | 0,1
          SELECT max(value) FROM main.Seen | 1
          SELECT max(value) FROM pg_class | 2
          SELECT max(value) FROM PG_CLASS | 2
          SELECT max(value) FROM main.sqlite_master | 3
          SELECT max(value) FROM data.csv | 4
          SELECT max(value) FROM 'data.csv' | 4
          SELECT max(a.value), max(b.value) FROM "data.csv" a, 'Data.csv' b | 4,5
          SELECT max(value) FROM "shop/_coordinator" | 6
          WITH pg_class AS (SELECT value + 10 AS value FROM pg_class) SELECT max(value) FROM pg_class | 12
          SELECT count(*) FROM (DESCRIBE pg_class) WHERE column_name = 'uid' | 1
          SELECT count(*) FROM (DESCRIBE "data.csv") WHERE column_name = 'uid' | 1
          PIVOT (SELECT value FROM tags) ON value IN ('tag-0', 'tag-1') | 60,60
          """)
  void resolvesTableNameToState(String sql, String expected) throws Exception {
    assertThat(queryOneRow(sql)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "SELEC 1, Parser",
    "SELECT unknown_column, Binder",
    "SELECT unknown_function(), Catalog"
  })
  void rejectsInvalidStatementWithTypedException(String sql, String category) {
    assertThatThrownBy(() -> database.query(sql))
        .isInstanceOf(InvalidStatementException.class)
        .hasMessageStartingWith(category + " Error: ");
  }

  @Test
  void rejectsWriteWithoutModifyingTable() throws Exception {
    assertThat(queryOneRow("SELECT count(*) FROM total")).isEqualTo("300");

    assertThatThrownBy(() -> database.query("DELETE FROM total; SELECT 1"))
        .isInstanceOf(SelectionException.class);
    assertThatThrownBy(() -> database.query("SELECT 1; SELECT 2"))
        .hasMessage("Expected one SQL statement, but got 2.");

    assertThat(queryOneRow("SELECT count(*) FROM total")).isEqualTo("300");
  }

  @Test
  void nullsOnlyInvalidField() throws Exception {
    String sql = "SELECT value.id, value.amount, value.expires FROM orders WHERE key = 'user-7'";

    try (QueryResult result = database.query(sql)) {
      assertThat(result.next()).containsExactly(7L, 150L, null);
      assertThat(result.getNulledFields()).singleElement().asString().startsWith("value.expires");
    }
    assertThatThrownBy(() -> database.query("SELECT key FROM orders ORDER BY value.expires"))
        .isInstanceOf(UnreadableSnapshotException.class)
        .hasMessageContaining("value.expires");
  }

  @Test
  void returnsMatchingIndexesInRowOrder() throws IOException {
    Rows all = Rows.of(snapshot);
    List<Row> rows = all.state("history").list();

    MatchingRows matches =
        SqlEngine.load().findMatchingRows(all, snapshot.state("history"), "h", "h.index = 2");

    assertThat(matches.rowCount()).isEqualTo(rows.size());
    assertThat(matches.indexes().stream().mapToObj(rows::get))
        .hasSize(OrderStateJob.KEY_COUNT / 4)
        .allMatch(row -> row.index() == 2);
  }

  private static String queryOneRow(String sql) throws IOException, SQLException {
    try (QueryResult result = database.query(sql)) {
      String row = result.next().stream().map(String::valueOf).collect(joining(","));
      assertThat(result.next()).isNull();
      return row;
    }
  }
}
