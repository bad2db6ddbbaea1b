package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.dump.DumpFormat;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.io.Closeable;
import java.io.IOException;

/// Splits an imported file into batches of rows. One thread at a time reads a batch, and then
/// interprets it while another reads the next.
interface RowBatchReader extends Closeable {
  /// The approximate length of a batch of text, which fits the CPU cache.
  int BATCH_CHARS = 64 * 1024;

  /// One thread's current rows.
  interface Batch {
    /// Replaces the rows with the file's next ones, and returns their count, or 0 at the end. The
    /// caller must exclude the other batches of the file from this method.
    ///
    /// @throws IOException if the file is not in its format
    int readRows() throws IOException;

    /// Returns the line on which a row starts, or its number in Parquet, counting from 1.
    long getLineNumber(int index);

    /// Replaces the cells of `row` with those of the row at `index`.
    void loadRow(int index, ImportedRow row);
  }

  Batch createBatch();

  static RowBatchReader open(Storage storage, Location file) throws IOException {
    return switch (DumpFormat.of(file.name())) {
      case CSV -> CsvBatchReader.open(new TextFileReader(storage, file));
      case JSONL -> new JsonLinesBatchReader(new TextFileReader(storage, file));
      case PARQUET -> ParquetBatchReader.open(storage, file);
    };
  }
}
