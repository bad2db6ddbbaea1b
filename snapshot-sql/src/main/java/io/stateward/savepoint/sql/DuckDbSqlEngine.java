package io.stateward.savepoint.sql;

import io.stateward.common.Internal;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.row.ParquetCursor;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import io.stateward.savepoint.row.SqlEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.duckdb.DuckDBDriver;
import org.jspecify.annotations.Nullable;

/// Provides [SqlEngine] with a new [StateDatabase] for each call.
@Internal
public final class DuckDbSqlEngine implements SqlEngine {
  @Override
  public MatchingRows findMatchingRows(
      Rows tables, StateRef state, String tableName, String condition) throws IOException {
    try (var database = new StateDatabase(tables, new Shortfall(), ProgressListener.NONE)) {
      return database.findMatchingRows(state, tableName, condition);
    } catch (SQLException e) {
      throw new SelectionException("The condition on " + state + " failed: " + e.getMessage());
    }
  }

  @Override
  public MatchingRows evaluateExpression(
      Rows tables,
      StateRef state,
      String tableName,
      String expression,
      String condition,
      Consumer<@Nullable Object> values)
      throws IOException {
    try (var database = new StateDatabase(tables, new Shortfall(), ProgressListener.NONE)) {
      return database.evaluateExpression(state, tableName, expression, condition, values);
    } catch (SQLException e) {
      throw new SelectionException("The update of " + state + " failed: " + e.getMessage());
    }
  }

  @Override
  public long writeParquet(
      Rows rows, long limit, Path file, Shortfall shortfall, ProgressListener progress)
      throws IOException {
    try (var database = new StateDatabase(rows, shortfall, progress)) {
      return database.writeParquet(file, limit);
    } catch (SQLException e) {
      throw new IOException("Cannot write Parquet: " + e.getMessage(), e);
    }
  }

  @Override
  public ParquetCursor readParquet(Path file) throws IOException {
    return DuckDbParquetCursor.open(file);
  }

  @Override
  public List<Class<?>> getLibraryClasses() {
    return List.of(DuckDbSqlEngine.class, DuckDBDriver.class);
  }
}
