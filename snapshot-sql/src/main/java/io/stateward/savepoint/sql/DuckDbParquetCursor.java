package io.stateward.savepoint.sql;

import static java.util.stream.Collectors.joining;

import io.stateward.savepoint.row.ParquetCursor;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.duckdb.DuckDBDriver;
import org.jspecify.annotations.Nullable;

/// Reads a Parquet file with DuckDB.
///
/// The file is read completely before the first row is returned: the JDBC driver loses the message
/// of an error in a streamed query.
final class DuckDbParquetCursor implements ParquetCursor {
  private final TemporaryDirectory directory;
  private final Connection connection;
  private final List<String> columnNames = new ArrayList<>();
  private final RowPrefetcher rows;

  private DuckDbParquetCursor(TemporaryDirectory directory, Connection connection, Path file)
      throws SQLException {
    this.directory = directory;
    this.connection = connection;
    Statement statement = connection.createStatement();
    statement.execute("SET TimeZone = 'UTC'");
    String source = "FROM read_parquet(" + quotePath(file) + ", hive_partitioning = false)";
    List<String> expressions = new ArrayList<>();
    try (ResultSet columns = statement.executeQuery("DESCRIBE " + source)) {
      while (columns.next()) {
        columnNames.add(columns.getString(1));
        int number = columnNames.size();
        expressions.add(
            DuckDbValues.selectExactly("#" + number, columns.getString(2)) + " AS c" + number);
      }
    }
    statement.execute(
        "CREATE TABLE records AS SELECT " + String.join(", ", expressions) + " " + source);
    var projection =
        new ResultProjection(
            connection,
            "FROM records",
            ResultProjection.listColumns(connection, "FROM records"),
            (number, _) -> row -> DuckDbValues.toPlain(row.getObject(number)));
    rows =
        new RowPrefetcher(statement.executeQuery(projection.buildQuery()), projection.getReaders());
  }

  static DuckDbParquetCursor open(Path file) throws IOException {
    TemporaryDirectory directory = TemporaryDirectory.create();
    Connection connection = null;
    try {
      connection = connect(directory);
      return new DuckDbParquetCursor(directory, connection, file);
    } catch (SQLException e) {
      try (directory;
          var _ = connection) {
        throw e;
      } catch (SQLException cause) {
        throw toIoException(cause);
      }
    }
  }

  @Override
  public List<String> getColumnNames() {
    return columnNames;
  }

  @Override
  public @Nullable List<@Nullable Object> readRow() throws IOException {
    try {
      return rows.readRow();
    } catch (SQLException e) {
      throw toIoException(e);
    }
  }

  @Override
  public void close() throws IOException {
    try (directory) {
      rows.close();
      connection.close();
    } catch (SQLException e) {
      throw toIoException(e);
    }
  }

  private static Connection connect(TemporaryDirectory directory) throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("temp_directory", directory.resolve("duckdb").toString());
    settings.setProperty("memory_limit", "512MB");
    settings.setProperty("threads", "2");
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    Connection connection = new DuckDBDriver().connect("jdbc:duckdb:", settings);
    NativeLibraryFile.unlinkLoadedCopy();
    return connection;
  }

  /// Omits DuckDB's advice, which names options of its reader.
  private static IOException toIoException(SQLException cause) {
    return new IOException(
        String.valueOf(cause.getMessage())
            .replaceFirst("(?s)^.*?Invalid Input Error: ", "")
            .replaceFirst("(?s)\\s*(Possible (fixes|Solution)|Try |\\nLINE 1).*", "")
            .lines()
            .filter(line -> !line.isBlank())
            .limit(2)
            .collect(joining(": ")),
        cause);
  }

  /// DuckDB expands wildcards in a path.
  private static String quotePath(Path file) {
    return "'" + file.toString().replaceAll("[*?\\[]", "[$0]").replace("'", "''") + "'";
  }
}
