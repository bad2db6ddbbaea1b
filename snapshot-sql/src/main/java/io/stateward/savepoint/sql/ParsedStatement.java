package io.stateward.savepoint.sql;

import io.stateward.savepoint.io.SelectionException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/// One statement that only reads its tables: a query, alone or inside `EXPLAIN` or `COPY … TO`. Its
/// text is `prefix + query + suffix`.
///
/// @param syntaxTree DuckDB's parse of `query`, with locations as UTF-8 offsets into it
record ParsedStatement(String prefix, String query, String suffix, JsonNode syntaxTree) {
  private static final int FLAGS = Pattern.CASE_INSENSITIVE | Pattern.DOTALL;
  private static final String COMMENTS = "(?:\\s++|--[^\\n]*+|/\\*.*?\\*/)*+";

  private static final Pattern EXPLAIN =
      Pattern.compile(
          COMMENTS + "EXPLAIN\\b\\s*(?:ANALY[SZ]E\\b|\\(\\s*(?:ANALY[SZ]E|FORMAT)\\b[^)]*\\))?",
          FLAGS);

  private static final Pattern COPY = Pattern.compile(COMMENTS + "COPY\\b\\s*", FLAGS);

  /// What follows the source of a `COPY`, up to the end of that statement.
  private static final Pattern COPY_TARGET =
      Pattern.compile("\\bTO\\b(?:'[^']*+'|[^';]++)*+;?" + COMMENTS + "\\z", FLAGS);

  private static final Pattern TABLE_AND_COLUMNS =
      Pattern.compile("((?:\"[^\"]*+\"|'[^']*+'|[\\w.]++)++)\\s*(?:\\((.*)\\))?", FLAGS);

  private static final Pattern SHOW_NAME =
      Pattern.compile(COMMENTS + "SHOW\\b(?!\\s*(?:ALL|DATABASES|SCHEMAS|TABLES)\\b)", FLAGS);

  private static final Pattern WRITE_NODE =
      Pattern.compile("(INSERT|UPDATE|DELETE|MERGE|COPY)\\w*_NODE");

  /// DuckDB allows expressions 1000 levels deep, and each level is several levels of JSON.
  private static final JsonMapper MAPPER =
      new JsonMapper(
          JsonFactory.builder()
              .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(5000).build())
              .build());

  /// Parses `sql` without binding or running any of it.
  ///
  /// @throws SelectionException if it is not one read-only statement
  /// @throws SQLException if `sql` has a syntax error
  static ParsedStatement parse(String sql, Connection connection) throws SQLException {
    Matcher explain = EXPLAIN.matcher(sql);
    if (explain.lookingAt()) {
      return parseQuery(explain.group(), sql.substring(explain.end()), "", connection);
    }
    Matcher show = SHOW_NAME.matcher(sql);
    if (show.lookingAt()) {
      return parseQuery("", "DESCRIBE" + sql.substring(show.end()), "", connection);
    }
    Matcher copy = COPY.matcher(sql);
    return copy.lookingAt()
        ? parseCopy(sql.substring(copy.end()), connection)
        : parseQuery("", sql, "", connection);
  }

  /// Splits `sql` at the first `TO` that follows a valid source, because the source can contain
  /// `TO`.
  private static ParsedStatement parseCopy(String sql, Connection connection) throws SQLException {
    SQLException syntaxError = null;
    Matcher target = COPY_TARGET.matcher(sql);
    for (int from = 0; target.find(from); from = target.start() + 1) {
      String source = sql.substring(0, target.start()).strip();
      Matcher table = TABLE_AND_COLUMNS.matcher(source);
      if (table.matches()) {
        String columns = table.group(2) == null ? "*" : table.group(2);
        source = "SELECT " + columns + " FROM " + table.group(1);
      } else if (source.startsWith("(") && source.endsWith(")")) {
        source = source.substring(1, source.length() - 1);
      } else {
        continue;
      }
      try {
        return parseQuery("COPY (", source, "\n) " + target.group(), connection);
      } catch (SQLException e) {
        syntaxError = e;
      }
    }
    if (syntaxError != null) {
      throw syntaxError;
    }
    throw createNotReadOnlyError();
  }

  private static ParsedStatement parseQuery(
      String prefix, String query, String suffix, Connection connection) throws SQLException {
    JsonNode result;
    try (PreparedStatement parser =
        connection.prepareStatement(
            "SELECT json_serialize_sql(?::VARCHAR, skip_null := true)::VARCHAR")) {
      parser.setString(1, query);
      try (ResultSet rows = parser.executeQuery()) {
        rows.next();
        result = MAPPER.readTree(rows.getString(1));
      }
    }
    if (result.path("error_type").asString("").equals("parser")) {
      throw new SQLException("Parser Error: " + result.path("error_message").asString(""));
    }
    if (result.path("error").asBoolean(false)
        || result.findValues("type").stream()
            .anyMatch(type -> type.isString() && WRITE_NODE.matcher(type.asString()).matches())) {
      throw createNotReadOnlyError();
    }
    JsonNode statements = result.path("statements");
    if (statements.size() != 1) {
      throw new SelectionException(
          "Expected one SQL statement, but got " + statements.size() + ".");
    }
    return new ParsedStatement(prefix, query, suffix, statements.path(0).path("node"));
  }

  private static SelectionException createNotReadOnlyError() {
    return new SelectionException(
        "A query only reads state. To delete or change rows, use rewrite.\n"
            + "Expected one SELECT, DESCRIBE, SUMMARIZE, EXPLAIN, COPY ... TO, or PIVOT with IN.");
  }
}
