package io.stateward.savepoint.sql;

import io.stateward.savepoint.sql.ResultProjection.Column;
import io.stateward.savepoint.sql.ResultProjection.ValueReader;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.duckdb.DuckDBStruct;
import org.duckdb.JsonNode;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/// A cursor over the result of a query. Values have the same Java types as decoded state.
public final class QueryResult implements AutoCloseable {
  private final PreparedStatement statement;
  private final @Nullable RowPrefetcher rows;
  private final List<String> nulledFields;
  private final List<String> columns = new ArrayList<>();

  /// Loaded only when a column holds JSON.
  private static final class Mapper {
    static final JsonMapper INSTANCE =
        JsonMapper.builder().enable(DeserializationFeature.USE_BIG_INTEGER_FOR_INTS).build();
  }

  /// Runs `statement`, and reads its columns unchanged.
  QueryResult(PreparedStatement statement, List<String> nulledFields) throws SQLException {
    this.statement = statement;
    this.nulledFields = nulledFields;
    if (!statement.execute()) {
      rows = null;
      return;
    }
    ResultSet result = statement.getResultSet();
    List<ValueReader> readers = new ArrayList<>();
    for (Column column : ResultProjection.listColumns(result.getMetaData())) {
      columns.add(deduplicateName(column.label()));
      readers.add(createReader(columns.size(), column.jdbcType()));
    }
    rows = new RowPrefetcher(result, readers);
  }

  private QueryResult(
      PreparedStatement statement,
      List<Column> originalColumns,
      List<ValueReader> readers,
      List<String> nulledFields)
      throws SQLException {
    this.statement = statement;
    this.nulledFields = nulledFields;
    originalColumns.forEach(column -> columns.add(deduplicateName(column.label())));
    rows = new RowPrefetcher(statement.executeQuery(), readers);
  }

  /// Runs `sql`, through a [ResultProjection] if it is valid as a subquery.
  static QueryResult runQuery(Connection connection, String sql, List<String> nulledFields)
      throws SQLException {
    List<Column> columns;
    ResultProjection projection;
    PreparedStatement statement;
    try {
      columns = ResultProjection.listColumns(connection, sql);
      String query = sql.replaceFirst(";\\s*\\z", "");
      projection = new ResultProjection(connection, query, columns, QueryResult::createReader);
      statement = connection.prepareStatement(projection.buildQuery());
    } catch (SQLException _) {
      return new QueryResult(connection.prepareStatement(sql), nulledFields);
    }
    return new QueryResult(statement, columns, projection.getReaders(), nulledFields);
  }

  /// Appends a suffix to a duplicate `label`. Joins repeat column names, and JSON parsers drop
  /// duplicate fields.
  private String deduplicateName(String label) {
    String name = label;
    for (int suffix = 1; columns.contains(name); suffix++) {
      name = label + "_" + suffix;
    }
    return name;
  }

  /// The column names; empty for a statement without a result set.
  public List<String> columns() {
    return List.copyOf(columns);
  }

  /// Describes each field that the result was computed from, and that is NULL in some rows because
  /// the stored value does not fit. It is empty if the result has those values, in `untyped`.
  public List<String> getNulledFields() {
    return columns.contains(RowColumn.UNTYPED) ? List.of() : nulledFields;
  }

  /// The next row, or null at the end.
  public @Nullable List<@Nullable Object> next() throws SQLException {
    return rows == null ? null : rows.readRow();
  }

  private static ValueReader createReader(int columnNumber, int jdbcType) {
    return jdbcType == Types.TIMESTAMP_WITH_TIMEZONE
        ? row -> readInstant(row, columnNumber)
        : row -> readValue(row, columnNumber);
  }

  /// The driver's `OffsetDateTime` takes two slow conversions through the JVM's time zone.
  private static @Nullable Instant readInstant(ResultSet row, int columnNumber)
      throws SQLException {
    long micros = row.getLong(columnNumber);
    return row.wasNull() ? null : Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }

  private static @Nullable Object readValue(ResultSet row, int columnNumber) throws SQLException {
    Object value = row.getObject(columnNumber);
    if (value == null || value instanceof String || value instanceof Number) {
      return value;
    }
    return value instanceof Timestamp
        ? row.getObject(columnNumber, LocalDateTime.class)
        : convertValue(value);
  }

  private static @Nullable Object convertValue(@Nullable Object value) throws SQLException {
    return switch (value) {
      case DuckDBStruct struct -> convertValue(struct.getMap());
      case Array array -> {
        List<@Nullable Object> elements = new ArrayList<>();
        for (Object element : (Object[]) array.getArray()) {
          elements.add(convertValue(element));
        }
        yield elements;
      }
      case Map<?, ?> map -> {
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
          entries.put(convertValue(entry.getKey()), convertValue(entry.getValue()));
        }
        yield entries;
      }
      case JsonNode json -> Mapper.INSTANCE.readValue(json.toString(), Object.class);
      case Blob blob -> blob.getBytes(1, (int) blob.length());
      case Timestamp time -> time.toLocalDateTime();
      case java.sql.Date date -> date.toLocalDate();
      case OffsetDateTime time -> time.toInstant();
      case null, default -> value;
    };
  }

  @Override
  public void close() throws SQLException {
    if (rows != null) {
      rows.close();
    }
    statement.close();
  }
}
