package io.stateward.savepoint.rewrite;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/// The meaning of each cell in the records of a CSV file. A cell's offset is its index in its
/// record.
@SuppressWarnings("EnumOrdinal") // The ordinals only index an array, as in an EnumMap.
final class CsvHeader {
  private final ImportField[] fields;
  private final int[][] offsetsByColumn = new int[ImportColumn.values().length][];
  private int columnMask;

  /// @throws InvalidRowException if a name is unknown, or overlaps another
  CsvHeader(List<String> names) {
    if (names.size() == 1 && names.getFirst().matches("(?s).*[;|\\t].*")) {
      throw new InvalidRowException(names.getFirst(), "the separator is not a comma");
    }
    var row = new ImportedRow();
    names.forEach(name -> row.setCell(name, null));
    fields = names.stream().map(ImportField::parseName).toArray(ImportField[]::new);
    for (ImportColumn column : ImportColumn.values()) {
      offsetsByColumn[column.ordinal()] =
          IntStream.range(0, fields.length).filter(i -> fields[i].column() == column).toArray();
      columnMask |= getOffsets(column).length > 0 ? column.mask : 0;
    }
  }

  int getCellCount() {
    return fields.length;
  }

  /// Returns the union of the [ImportColumn#mask] of the file's columns.
  int getColumnMask() {
    return columnMask;
  }

  ImportField getField(int offset) {
    return fields[offset];
  }

  /// Returns the offsets of the cells of `column`. The caller must not modify them.
  int[] getOffsets(ImportColumn column) {
    return offsetsByColumn[column.ordinal()];
  }

  /// Returns the offsets of the cells of `column`, by their field paths.
  Map<List<String>, Integer> getOffsetsByPath(ImportColumn column) {
    Map<List<String>, Integer> offsets = new HashMap<>();
    for (int offset : getOffsets(column)) {
      offsets.put(fields[offset].path(), offset);
    }
    return offsets;
  }
}
