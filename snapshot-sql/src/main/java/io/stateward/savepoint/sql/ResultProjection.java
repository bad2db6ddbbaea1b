package io.stateward.savepoint.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Selects the columns of a query in the form that the JDBC driver fetches fastest, and restores
/// their values. The driver calls Java from native code several times for each string and each
/// struct, so a string is selected as a blob, and a struct as its fields.
final class ResultProjection {
  /// Reads one value of the current row.
  interface ValueReader {
    @Nullable Object readValue(ResultSet row) throws SQLException;
  }

  /// Creates the reader of a column that is selected unchanged.
  interface ReaderFactory {
    ValueReader createReader(int columnNumber, int jdbcType);
  }

  /// A column of a query.
  record Column(String label, int jdbcType, String typeName) {}

  private final Connection connection;
  private final String source;
  private final ReaderFactory readerFactory;
  private final List<String> expressions = new ArrayList<>();
  private final List<ValueReader> readers = new ArrayList<>();

  /// @param columns those of `query`
  /// @throws SQLException if `query` is not valid as a subquery, or has a struct without names
  ResultProjection(
      Connection connection, String query, List<Column> columns, ReaderFactory readerFactory)
      throws SQLException {
    this.connection = connection;
    this.source = "FROM (" + query + "\n)";
    this.readerFactory = readerFactory;
    for (Column column : columns) {
      readers.add(selectValue("#" + (readers.size() + 1), column));
    }
  }

  static List<Column> listColumns(ResultSetMetaData metadata) throws SQLException {
    List<Column> columns = new ArrayList<>();
    for (int number = 1; number <= metadata.getColumnCount(); number++) {
      columns.add(
          new Column(
              metadata.getColumnLabel(number),
              metadata.getColumnType(number),
              metadata.getColumnTypeName(number)));
    }
    return columns;
  }

  /// Returns the columns of `query`, without running it.
  static List<Column> listColumns(Connection connection, String query) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query)) {
      return listColumns(statement.getMetaData());
    }
  }

  /// Returns the query whose result the readers read. DuckDB keeps the order of its rows.
  String buildQuery() {
    return source + " SELECT " + String.join(", ", expressions);
  }

  /// Returns a reader for each column of the original query.
  List<ValueReader> getReaders() {
    return readers;
  }

  private ValueReader selectValue(String expression, Column column) throws SQLException {
    if (column.typeName.equals("VARCHAR")) {
      int number = addExpression("encode(" + expression + ")");
      return row -> {
        byte[] bytes = row.getBytes(number);
        return bytes == null ? null : new String(bytes, UTF_8);
      };
    }
    return column.jdbcType == Types.STRUCT
        ? selectStruct(expression)
        : readerFactory.createReader(addExpression(expression), column.jdbcType);
  }

  private ValueReader selectStruct(String expression) throws SQLException {
    int nullFlagNumber = addExpression(expression + " IS NULL");
    List<Column> fields = listColumns(connection, source + " SELECT unnest(" + expression + ")");
    List<ValueReader> fieldReaders = new ArrayList<>();
    for (Column field : fields) {
      String name = DuckDbType.quoteLiteral(field.label);
      fieldReaders.add(selectValue("struct_extract(" + expression + ", " + name + ")", field));
    }
    return row -> {
      if (row.getBoolean(nullFlagNumber)) {
        return null;
      }
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      for (int i = 0; i < fields.size(); i++) {
        values.put(fields.get(i).label, fieldReaders.get(i).readValue(row));
      }
      return values;
    };
  }

  /// Returns the number of the new column.
  private int addExpression(String expression) {
    expressions.add(expression + " AS c" + expressions.size());
    return expressions.size();
  }
}
