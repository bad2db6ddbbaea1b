package io.stateward.cli.snapshot;

import static io.stateward.savepoint.value.Json.bare;
import static io.stateward.savepoint.value.Json.feed;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.TextTable;
import io.stateward.savepoint.dump.CsvRowWriter;
import io.stateward.savepoint.sql.QueryResult;
import io.stateward.savepoint.value.JsonSink;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.UndeclaredThrowableException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/// Prints the result of a query.
final class QueryView {
  /// The values of `--format`.
  public enum Format {
    TABLE,
    JSONL,
    CSV
  }

  private static final byte[] NO_BYTES = {};

  private QueryView() {}

  public static void print(QueryResult result, Format format, CommandConsole console)
      throws SQLException {
    if (result.columns().isEmpty()) {
      return;
    }
    switch (format) {
      case TABLE -> printTable(result.columns(), readAllRows(result), console);
      case JSONL -> {
        JsonGenerator json = JsonOutput.createCompactGenerator(console.getStrictStream());
        var writer = new RowObjectWriter(result.columns(), json);
        for (var row = result.next(); row != null; row = result.next()) {
          writer.writeRow(row);
          json.writeRaw('\n');
        }
        json.flush();
      }
      case CSV -> {
        CsvRowWriter csv = new CsvRowWriter(console.getStrictStream(), true);
        csv.writeRecord(result.columns());
        for (var row = result.next(); row != null; row = result.next()) {
          csv.writeRecord(row);
        }
        csv.flush();
      }
    }
  }

  /// Prints one document of `columns` and `rows`, one row at a time.
  public static void printJson(QueryResult result, CommandConsole console) throws SQLException {
    List<String> columns = result.columns();
    List<@Nullable Object> firstRow = result.next();
    OutputStream strictOutput = console.getStrictStream();
    try {
      JsonOutput.printDocument(
          console,
          json -> {
            json.writeArrayPropertyStart("columns");
            columns.forEach(json::writeString);
            json.writeEndArray();
            json.writeArrayPropertyStart("rows");
            var writer = new RowObjectWriter(columns, json);
            try {
              for (var row = firstRow; row != null; row = result.next()) {
                writer.writeRow(row);
                // This throws once standard output is closed.
                strictOutput.write(NO_BYTES);
              }
            } catch (SQLException | IOException e) {
              throw new UndeclaredThrowableException(e);
            }
            json.writeEndArray();
          });
    } catch (UndeclaredThrowableException e) {
      throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
    }
  }

  private static List<List<@Nullable Object>> readAllRows(QueryResult result) throws SQLException {
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (List<@Nullable Object> row = result.next(); row != null; row = result.next()) {
      rows.add(row);
    }
    return rows;
  }

  private static void printTable(
      List<String> columns, List<List<@Nullable Object>> rows, CommandConsole console) {
    TextTable table = new TextTable(columns);
    table.alignRight(
        IntStream.range(0, columns.size())
            .filter(i -> rows.stream().anyMatch(row -> row.get(i) instanceof Number))
            .toArray());
    for (List<@Nullable Object> row : rows) {
      table.addRow(row.stream().map(cell -> cell == null ? "NULL" : bare(cell)).toList());
    }
    table.print(console);
  }

  /// Writes each row as a JSON object.
  private static final class RowObjectWriter {
    private final List<String> columns;
    private final JsonGenerator json;
    private final JsonSink sink;

    RowObjectWriter(List<String> columns, JsonGenerator json) {
      this.columns = columns;
      this.json = json;
      sink = new JsonSink(json);
    }

    void writeRow(List<@Nullable Object> row) {
      json.writeStartObject();
      for (int i = 0; i < columns.size(); i++) {
        json.writeName(columns.get(i));
        feed(row.get(i), sink);
      }
      json.writeEndObject();
    }
  }
}
