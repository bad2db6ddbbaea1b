package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.convert.ConversionException;
import io.stateward.savepoint.convert.CsvValueEncoder;
import io.stateward.savepoint.convert.ValueEncoder;
import io.stateward.savepoint.io.GrowableByteArray;
import org.jspecify.annotations.Nullable;

/// Encodes one column of imported rows. It is not thread-safe.
final class ColumnEncoder {
  private final ImportColumn column;
  private final ValueEncoder encoder;

  /// The header that [#csvEncoder] was created for.
  private @Nullable CsvHeader header;

  private @Nullable CsvValueEncoder csvEncoder;

  ColumnEncoder(ImportColumn column, ValueEncoder encoder) {
    this.column = column;
    this.encoder = encoder;
  }

  /// See [ValueEncoder#isUndecoded].
  boolean isUndecoded(ImportedRow row) {
    return encoder.canBeUndecoded() && encoder.isUndecoded(row.getCell(column));
  }

  /// Appends the cell, and returns the number of bytes appended.
  ///
  /// @throws InvalidRowException if it is missing or does not fit
  int appendCell(ImportedRow row, GrowableByteArray out) {
    int start = out.length();
    String rowKind = column == ImportColumn.VALUE ? row.getText(ImportColumn.ROW_KIND) : null;
    if (rowKind != null || !tryAppendCsvCells(row, out)) {
      appendValue(row, rowKind, out);
    }
    return out.length() - start;
  }

  private boolean tryAppendCsvCells(ImportedRow row, GrowableByteArray out) {
    CsvHeader rowHeader = row.getCsvHeader();
    if (rowHeader != header) {
      header = rowHeader;
      csvEncoder =
          rowHeader == null ? null : encoder.findCsvEncoder(rowHeader.getOffsetsByPath(column));
    }
    return csvEncoder != null
        && csvEncoder.tryEncodeValue(row.getCsvCells(), row.getFirstCsvCell(), out);
  }

  private void appendValue(ImportedRow row, @Nullable String rowKind, GrowableByteArray out) {
    if (!row.hasColumn(column)) {
      throw new InvalidRowException(column, "the column is missing");
    }
    try {
      encoder.encodeValue(row.getCell(column), rowKind, out);
    } catch (ConversionException e) {
      throw new InvalidRowException(column, String.valueOf(e.getMessage()));
    }
  }
}
