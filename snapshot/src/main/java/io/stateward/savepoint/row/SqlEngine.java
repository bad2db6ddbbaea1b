package io.stateward.savepoint.row;

import io.stateward.common.Internal;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// The service that evaluates SQL conditions and reads and writes Parquet. The artifact
/// `stateward-snapshot-sql` provides it.
@Internal
public interface SqlEngine {
  /// The rows of a state for which a condition is true.
  ///
  /// @param indexes in the order that [Rows#stream] gives the rows
  /// @param rowCount of the whole state
  record MatchingRows(BitSet indexes, long rowCount) {}

  /// Finds the provider.
  ///
  /// @throws UnreadableSnapshotException if there is none on the class path
  static SqlEngine load() {
    return ServiceLoader.load(SqlEngine.class, SqlEngine.class.getClassLoader())
        .findFirst()
        .orElseThrow(() ->
            new UnreadableSnapshotException(
                "SQL conditions and Parquet need io.stateward:stateward-snapshot-sql on the class path."));
  }

  /// Finds the rows of `state` that match `condition`, whose subqueries can read all of `tables`.
  ///
  /// @param tableName the name by which `condition` refers to `state`
  /// @throws io.stateward.savepoint.io.SelectionException if `condition` is invalid
  /// @throws UnreadableSnapshotException if it reads a field that lacks its stored value, or a
  ///   state with missing rows
  MatchingRows findMatchingRows(Rows tables, StateRef state, String tableName, String condition)
      throws IOException;

  /// Like [#findMatchingRows], and passes the value of `expression` for each of those rows to
  /// `values`, in order, as input for [io.stateward.savepoint.convert.ValueEncoder].
  MatchingRows evaluateExpression(
      Rows tables,
      StateRef state,
      String tableName,
      String expression,
      String condition,
      Consumer<@Nullable Object> values)
      throws IOException;

  /// Writes up to `limit` rows to `file`, and returns the row count.
  long writeParquet(
      Rows rows, long limit, Path file, Shortfall shortfall, ProgressListener progress)
      throws IOException;

  /// Reads a local Parquet file, which may be deleted when this returns.
  ///
  /// @throws IOException if `file` is not Parquet
  ParquetCursor readParquet(Path file) throws IOException;

  /// Returns a class from each jar that another process needs in order to load this provider.
  List<Class<?>> getLibraryClasses();
}
