package io.stateward.savepoint.row;

import io.stateward.common.Internal;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Reads the rows of a Parquet file, in their order.
@Internal
public interface ParquetCursor extends Closeable {
  List<String> getColumnNames();

  /// Returns the next row, or null at and after the end. Its cells are maps, lists, numbers,
  /// booleans, byte arrays and strings.
  @Nullable List<@Nullable Object> readRow() throws IOException;
}
