package io.stateward.savepoint.sql;

import static java.util.stream.Collectors.joining;

import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import io.stateward.savepoint.row.SqlEngine.MatchingRows;
import io.stateward.savepoint.sql.QueryAnalyzer.FieldRead;
import io.stateward.savepoint.sql.QueryAnalyzer.TableReference;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.duckdb.DuckDBDriver;
import org.jspecify.annotations.Nullable;

/// An embedded DuckDB whose tables are a snapshot's states. A field is loaded when a query first
/// reads it. DuckDB installs no extensions, and spills to a temporary directory.
public final class StateDatabase implements AutoCloseable {
  private static final Pattern MISSING_TABLE =
      Pattern.compile("Catalog Error: Table with name (.+?) does not exist", Pattern.DOTALL);

  private static final Pattern SHOW_TABLES =
      Pattern.compile("\\s*show\\s+(all\\s+)?tables\\s*;?\\s*", Pattern.CASE_INSENSITIVE);

  private static final Set<String> DEFAULT_SCHEMAS = Set.of("main", "memory", "memory.main");

  /// DuckDB's operators fail instead of spilling if their threads have less memory than this.
  private static final long MIN_BYTES_PER_THREAD = 128 << 20;

  /// A statement whose tables are loaded and bound to its names.
  private record BoundStatement(String sql, QueryAnalyzer analysis) {}

  private final Rows rows;
  private final StateNames names;
  private final Shortfall shortfall;
  private final ProgressListener progress;
  private final TemporaryDirectory directory;
  private final Connection connection;
  private final Map<String, StateLoader> loadersByStateId = new HashMap<>();
  private final List<String> loaded = new ArrayList<>();

  /// Read and decode errors are recorded in `shortfall`.
  public StateDatabase(Rows rows, Shortfall shortfall, ProgressListener progress)
      throws IOException, SQLException {
    this(rows, shortfall, progress, new Properties());
  }

  /// Opens a database in which DuckDB spills to disk beyond `memoryLimitBytes`. Results are
  /// streamed, so a query invalidates the previous result, and [QueryResult#next] can fail.
  public StateDatabase(
      Rows rows, Shortfall shortfall, ProgressListener progress, long memoryLimitBytes)
      throws IOException, SQLException {
    this(rows, shortfall, progress, createMemorySettings(memoryLimitBytes));
  }

  private StateDatabase(
      Rows rows, Shortfall shortfall, ProgressListener progress, Properties settings)
      throws IOException, SQLException {
    this.rows = rows;
    this.shortfall = shortfall;
    this.progress = progress;
    names = new StateNames(rows);
    directory = TemporaryDirectory.create();
    settings.setProperty("enable_external_file_cache", "false");
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("temp_directory", directory.resolve("duckdb").toString());
    try {
      connection = new DuckDBDriver().connect("jdbc:duckdb:", settings);
      NativeLibraryFile.unlinkLoadedCopy();
      execute("SET TimeZone = 'UTC'");
      execute("CREATE SCHEMA " + StateTable.SCHEMA);
    } catch (SQLException e) {
      directory.close();
      throw e;
    }
  }

  private static Properties createMemorySettings(long memoryLimitBytes) {
    int coreCount = Runtime.getRuntime().availableProcessors();
    int threadCount = Math.clamp(memoryLimitBytes / MIN_BYTES_PER_THREAD, 1, coreCount);
    var settings = new Properties();
    settings.setProperty("memory_limit", memoryLimitBytes + "B");
    settings.setProperty("threads", Integer.toString(threadCount));
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    return settings;
  }

  /// Runs one read-only statement. A table is named `STATE` or `"OPERATOR/STATE"`.
  ///
  /// @throws SelectionException if the statement is not read-only, or a table name is unknown or
  ///   ambiguous
  /// @throws UnreadableSnapshotException if a condition or subquery reads a field whose stored
  ///   value is undecoded or does not fit its SQL type
  /// @throws InvalidStatementException if DuckDB cannot parse or bind the statement
  public QueryResult query(String sql) throws IOException, SQLException {
    try {
      return executeQuery(sql);
    } catch (SQLException e) {
      throw InvalidStatementException.classifyError(e);
    }
  }

  private QueryResult executeQuery(String sql) throws IOException, SQLException {
    if (SHOW_TABLES.matcher(sql).matches()) {
      String literals =
          names.listTableNames().stream().map(DuckDbType::quoteLiteral).collect(joining(", "));
      return new QueryResult(
          connection.prepareStatement(
              "SELECT unnest([" + literals + "]::VARCHAR[]) AS name ORDER BY name"),
          List.of());
    }
    ParsedStatement parsed = ParsedStatement.parse(sql, connection);
    BoundStatement statement = bind(parsed);
    rejectReads(statement.analysis.getConditionReads());
    List<String> nulledFields =
        statement.analysis.getOutputReads().stream()
            .filter(read -> read.field().undecodedType() == null)
            .map(FieldRead::describe)
            .toList();
    try {
      return parsed.prefix().isEmpty()
          ? QueryResult.runQuery(connection, statement.sql, nulledFields)
          : new QueryResult(connection.prepareStatement(statement.sql), nulledFields);
    } catch (SQLException e) {
      // The driver loses the error of a streamed query that fails before its first row. This runs
      // the query again without a result, to throw that error.
      if (String.valueOf(e.getMessage()).endsWith("Invalid result set")) {
        execute("EXPLAIN ANALYZE " + statement.sql);
      }
      throw e;
    }
  }

  /// Finds the rows that `SELECT * FROM tableName WHERE condition` returns from [#query].
  ///
  /// @param tableName the name by which `condition` refers to `state`
  /// @throws UnreadableSnapshotException where [#query] does, and if rows of a state are missing
  MatchingRows findMatchingRows(StateRef state, String tableName, String condition)
      throws IOException, SQLException {
    return evaluateExpression(state, tableName, "NULL", condition, null);
  }

  /// Like [#findMatchingRows], and passes the value of `expression` for each of those rows to
  /// `values`, in order.
  MatchingRows evaluateExpression(
      StateRef state,
      String tableName,
      String expression,
      String condition,
      @Nullable Consumer<@Nullable Object> values)
      throws IOException, SQLException {
    // Parsing without the parentheses rejects text with unbalanced parentheses.
    ParsedStatement.parse("SELECT 1 WHERE " + condition, connection);
    ParsedStatement.parse("SELECT 1 WHERE " + expression, connection);
    StateLoader loader = getLoader(state, tableName, true);
    String sql =
        "SELECT rowid, (%s\n) FROM %s AS %s WHERE (%s\n)"
            .formatted(
                expression,
                loader.getProbeTable().qualifiedName(),
                DuckDbType.quoteIdentifier(tableName),
                condition);
    BoundStatement statement = bind(ParsedStatement.parse(sql, connection));
    StateTable table = loader.load(List.of(), connection, shortfall, progress);
    if (!shortfall.faults().isEmpty()) {
      throw new UnreadableSnapshotException(shortfall.faults().getFirst());
    }
    rejectReads(statement.analysis.getConditionReads());
    rejectReads(statement.analysis.getOutputReads());
    if (table.rowCount() > Integer.MAX_VALUE) {
      throw new UnreadableSnapshotException(
          "%s has %d rows, but a condition supports at most %d."
              .formatted(state, table.rowCount(), Integer.MAX_VALUE));
    }
    var indexes = new BitSet();
    try (Statement select = connection.createStatement();
        ResultSet result =
            select.executeQuery(
                values == null ? statement.sql : buildOrderedQuery(statement.sql))) {
      while (result.next()) {
        int index = result.getInt(1);
        if (indexes.get(index)) {
          throw new SelectionException(
              "The expression " + expression + " has several values for one row.");
        }
        indexes.set(index);
        if (values != null) {
          values.accept(DuckDbValues.toPlain(result.getObject(2)));
        }
      }
    }
    return new MatchingRows(indexes, table.rowCount());
  }

  /// Returns a query for the exact values of `query`, whose columns are a row index and a value.
  private String buildOrderedQuery(String query) throws SQLException {
    List<String> types = new ArrayList<>();
    try (Statement describe = connection.createStatement();
        ResultSet columns = describe.executeQuery("DESCRIBE " + query)) {
      while (columns.next()) {
        types.add(columns.getString(2));
      }
    }
    if (types.size() != 2) {
      throw new SelectionException("Expected one expression, but got " + (types.size() - 1) + ".");
    }
    return "SELECT #1, %s FROM (%s) ORDER BY 1"
        .formatted(DuckDbValues.selectExactly("#2", types.getLast()), query);
  }

  /// Writes up to `limit` rows to a Parquet file, and returns the row count. A column whose type
  /// differs between states has the type JSON.
  public long writeParquet(Path file, long limit) throws IOException, SQLException {
    List<RowColumn> columns = RowColumn.listColumns(rows);
    Set<FieldPath> fields =
        Set.copyOf(RowColumn.createRowType(columns).listLeafPaths(FieldPath.ROW));
    Path stagingPath = directory.resolve("rows.parquet");
    var staging = new StagingFile(stagingPath, rows, columns, fields, true);
    long rowCount = staging.write(limit, shortfall, progress);
    execute(
        "COPY (%s) TO %s (FORMAT parquet)"
            .formatted(staging.buildReadQuery(), DuckDbType.quoteLiteral(file.toString())));
    Files.delete(stagingPath);
    return rowCount;
  }

  /// The names of the tables that have been loaded.
  public List<String> loaded() {
    return List.copyOf(loaded);
  }

  static boolean isDefaultSchema(List<String> qualifier) {
    return DEFAULT_SCHEMAS.contains(QueryAnalyzer.toLowerCase(String.join(".", qualifier)));
  }

  private BoundStatement bind(ParsedStatement statement) throws IOException, SQLException {
    // The first pass finds the fields to load. The second needs to know which of them are invalid.
    Map<TableReference, StateLoader> loaders = new LinkedHashMap<>();
    var bindings = new TableBindings();
    var probe =
        new QueryAnalyzer(
            statement.syntaxTree(),
            reference ->
                Optional.ofNullable(
                        loaders.computeIfAbsent(reference, _ -> findLoader(reference, bindings)))
                    .map(StateLoader::getProbeTable));
    Map<TableReference, StateTable> tables = new HashMap<>();
    for (Map.Entry<TableReference, StateLoader> entry : loaders.entrySet()) {
      String name = entry.getValue().getProbeTable().name();
      List<FieldPath> fields =
          Stream.concat(probe.getConditionReads().stream(), probe.getOutputReads().stream())
              .filter(read -> read.table().name().equals(name))
              .map(read -> read.field().path())
              .toList();
      tables.put(entry.getKey(), entry.getValue().load(fields, connection, shortfall, progress));
    }
    for (String create : bindings.getCreateStatements()) {
      execute(create);
    }
    String query = bindings.qualifyNames(statement.query());
    checkBinding(query);
    return new BoundStatement(
        statement.prefix() + query + statement.suffix(),
        new QueryAnalyzer(
            statement.syntaxTree(), reference -> Optional.ofNullable(tables.get(reference))));
  }

  /// Reports an unknown table as an unknown state, with the list of states.
  private void checkBinding(String query) throws SQLException {
    try {
      connection.prepareStatement(query).close();
    } catch (SQLException e) {
      Matcher missing = MISSING_TABLE.matcher(String.valueOf(e.getMessage()));
      if (missing.find()) {
        rows.state(missing.group(1));
      }
      throw e;
    }
  }

  private static void rejectReads(List<FieldRead> reads) {
    if (!reads.isEmpty()) {
      FieldRead read = reads.getFirst();
      throw new UnreadableSnapshotException(
          "A condition, ordering or subquery reads "
              + read.describe()
              + ".\n"
              + (read.field().undecodedType() == null
                  ? "Name only other fields, or exclude those rows with AND untyped IS NULL."
                  : "Supply the job's classes, or name only fields that are decoded."));
    }
  }

  /// Returns the loader of the state that `reference` names, and adds the name to `bindings`.
  private @Nullable StateLoader findLoader(TableReference reference, TableBindings bindings) {
    List<String> parts = reference.parts();
    if (parts.size() == 2 && parts.getFirst().equals(StateTable.SCHEMA)) {
      return loadersByStateId.values().stream()
          .filter(loader -> loader.getProbeTable().name().equals(parts.getLast()))
          .findAny()
          .orElse(null);
    }
    // An unquoted `data.csv` is parsed as a schema and a table.
    String name = String.join(".", parts);
    Optional<StateRef> state = names.findState(name);
    if (state.isEmpty() && isDefaultSchema(parts.subList(0, parts.size() - 1))) {
      name = parts.getLast();
      state = names.findState(name);
    }
    if (state.isEmpty()) {
      return null;
    }
    StateLoader loader = getLoader(state.get(), name, false);
    bindings.bind(reference, loader.getProbeTable());
    return loader;
  }

  /// `hasRowIds` applies only to the first call for `state`.
  private StateLoader getLoader(StateRef state, String tableName, boolean hasRowIds) {
    String name = "state_" + loadersByStateId.size();
    return loadersByStateId.computeIfAbsent(
        state.operator().id() + "/" + state.state().identity(),
        _ -> {
          loaded.add(tableName);
          return new StateLoader(
              rows, state, name, directory.resolve(name + ".parquet"), hasRowIds);
        });
  }

  private void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Override
  public void close() throws SQLException {
    try (directory) {
      connection.close();
    }
  }
}
