package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.row.ParquetCursor;
import io.stateward.savepoint.row.SqlEngine;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.Storage;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Reads Parquet through the [SqlEngine], which needs a local file.
final class ParquetBatchReader implements RowBatchReader {
  private static final int BATCH_ROWS = 256;

  private final ParquetCursor cursor;
  private long rowCount;

  private ParquetBatchReader(ParquetCursor cursor) {
    this.cursor = cursor;
  }

  static ParquetBatchReader open(Storage storage, Location file) throws IOException {
    if (file.isLocal()) {
      return new ParquetBatchReader(SqlEngine.load().readParquet(Path.of(file.path())));
    }
    try (TemporaryDirectory directory = TemporaryDirectory.create();
        RandomAccessInput input = storage.open(file)) {
      Path copy = directory.resolve("rows");
      Files.copy(input.openStream(0, input.size()), copy);
      return new ParquetBatchReader(SqlEngine.load().readParquet(copy));
    }
  }

  @Override
  public Batch createBatch() {
    return new ParquetBatch();
  }

  @Override
  public void close() throws IOException {
    cursor.close();
  }

  private final class ParquetBatch implements Batch {
    private final List<List<@Nullable Object>> rows = new ArrayList<>();
    private final List<String> columnNames = cursor.getColumnNames();
    private long firstRowNumber;

    @Override
    public int readRows() throws IOException {
      rows.clear();
      firstRowNumber = rowCount + 1;
      while (rows.size() < BATCH_ROWS) {
        List<@Nullable Object> cells = cursor.readRow();
        if (cells == null) {
          break;
        }
        rows.add(cells);
      }
      rowCount += rows.size();
      return rows.size();
    }

    @Override
    public long getLineNumber(int index) {
      return firstRowNumber + index;
    }

    @Override
    public void loadRow(int index, ImportedRow row) {
      row.clear();
      List<@Nullable Object> cells = rows.get(index);
      for (int i = 0; i < cells.size(); i++) {
        row.setCell(columnNames.get(i), cells.get(i));
      }
    }
  }
}
