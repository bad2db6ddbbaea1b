package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.RecordType;
import io.stateward.savepoint.convert.CsvCells;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Reads CSV with a header into [CsvCells]. It detects neither a dialect nor types, since a wrong
/// guess would change values.
final class CsvBatchReader implements RowBatchReader {
  private final TextFileReader text;
  private final Iterator<CsvBatch> fullBatches;
  private CsvBatch currentBatch = new CsvBatch();

  /// Null while the header is being read.
  private @Nullable CsvHeader header;

  private CsvBatchReader(TextFileReader text) {
    this.text = text;
    fullBatches =
        CsvReader.builder()
            .allowUnclosedQuote(false)
            .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
            .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
            .maxBufferSize(2 * TextFileReader.MAX_LINE_LENGTH)
            .build(new BatchingHandler(), text)
            .iterator();
  }

  /// Reads the header. The result owns `text`.
  static CsvBatchReader open(TextFileReader text) throws IOException {
    try {
      var reader = new CsvBatchReader(text);
      reader.readHeader();
      return reader;
    } catch (IOException | RuntimeException e) {
      try (text) {
        throw e;
      }
    }
  }

  private void readHeader() throws IOException {
    if (currentBatch.readRows() == 0) {
      throw new IOException("the file is empty, but line 1 must be a header");
    }
    CsvCells names = currentBatch.cells;
    try {
      header =
          new CsvHeader(
              IntStream.range(0, names.getCellCount())
                  .mapToObj(index -> names.getText(index).strip())
                  .toList());
    } catch (InvalidRowException e) {
      throw new IOException(
          "line 1 must be a UTF-8 header of comma-separated names, but has " + e.getMessage(), e);
    }
  }

  @Override
  public Batch createBatch() {
    return new CsvBatch();
  }

  @Override
  public void close() {
    text.close();
  }

  private final class CsvBatch implements Batch {
    final CsvCells cells = new CsvCells();
    long[] lineNumbers = new long[64];
    int rowCount;

    @Override
    public int readRows() throws IOException {
      currentBatch = this;
      cells.clear();
      rowCount = 0;
      try {
        if (fullBatches.hasNext()) {
          fullBatches.next();
        }
      } catch (UncheckedIOException e) {
        throw requireNonNull(e.getCause());
      } catch (CsvParseException e) {
        // The parser wraps the exceptions of the file system.
        if (e.getCause() instanceof RuntimeException cause) {
          throw cause;
        } else if (e.getCause() instanceof Error cause) {
          throw cause;
        }
        throw new IOException(e.getMessage(), e);
      }
      return rowCount;
    }

    @Override
    public long getLineNumber(int index) {
      return lineNumbers[index];
    }

    @Override
    public void loadRow(int index, ImportedRow row) {
      CsvHeader columns = requireNonNull(header);
      row.setCsvRecord(columns, cells, index * columns.getCellCount());
    }

    void addRow(long lineNumber) {
      if (rowCount == lineNumbers.length) {
        lineNumbers = Arrays.copyOf(lineNumbers, 2 * rowCount);
      }
      lineNumbers[rowCount++] = lineNumber;
    }
  }

  /// Adds records to the current batch, and makes the parser return when that is full.
  private final class BatchingHandler extends CsvCallbackHandler<CsvBatch> {
    private long lineNumber;
    private int fieldCount;

    @Override
    protected void beginRecord(long startingLineNumber) {
      lineNumber = startingLineNumber;
      fieldCount = 0;
    }

    @Override
    protected void addField(char[] buffer, int offset, int length, boolean isQuoted) {
      fieldCount++;
      currentBatch.cells.addCell(buffer, offset, length, isQuoted);
    }

    @Override
    protected @Nullable CsvBatch buildRecord() {
      text.endLine(lineNumber);
      if (fieldCount == 0) {
        return null;
      }
      if (header != null && fieldCount != header.getCellCount()) {
        if (fieldCount == 1 && currentBatch.cells.removeLastCellIfBlank()) {
          return null;
        }
        throw new CsvParseException(
            "line %d has %d cell(s), but the header has %d"
                .formatted(lineNumber, fieldCount, header.getCellCount()));
      }
      currentBatch.addRow(lineNumber);
      return header == null || currentBatch.cells.getTextLength() >= BATCH_CHARS
          ? currentBatch
          : null;
    }

    @Override
    protected RecordType getRecordType() {
      return RecordType.DATA;
    }

    @Override
    protected int getFieldCount() {
      return fieldCount;
    }

    @Override
    protected void setComment(char[] buffer, int offset, int length) {
      throw new IllegalStateException("comments are disabled");
    }

    @Override
    protected void setEmpty() {}
  }
}
