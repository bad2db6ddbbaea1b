package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.convert.CsvCells;
import io.stateward.savepoint.convert.JsonValues;
import io.stateward.savepoint.convert.UntypedText;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// The current row of a file that is imported. The cells of a CSV record become objects only when
/// they are requested.
@SuppressWarnings("EnumOrdinal") // The ordinals only index an array, as in an EnumMap.
final class ImportedRow {
  private static final Pattern INDEX = Pattern.compile("\\d{1,9}");

  /// An object that is assembled from several columns.
  private static final class Fields extends LinkedHashMap<String, @Nullable Object> {
    private static final long serialVersionUID = 1L;
  }

  /// Identifies the row to [ImportFile#describePosition].
  long position;

  private final Map<String, ImportField> fieldsByName = new HashMap<>();
  private final @Nullable Object[] cells = new Object[ImportColumn.values().length];

  // Unions of ImportColumn.mask. A column is loaded if its entry in `cells` belongs to this row.
  private int presentColumns;
  private int loadedColumns;

  private @Nullable CsvHeader csvHeader;
  private @Nullable CsvCells csvCells;
  private int firstCsvCell;

  void clear() {
    presentColumns = 0;
    loadedColumns = 0;
    csvHeader = null;
  }

  /// Replaces all cells with the record that starts at the index `firstCell` of `records`.
  void setCsvRecord(CsvHeader header, CsvCells records, int firstCell) {
    presentColumns = header.getColumnMask();
    loadedColumns = 0;
    firstCsvCell = firstCell;
    // A store of a reference has a write barrier, and these rarely change.
    if (csvHeader != header || csvCells != records) {
      csvHeader = header;
      csvCells = records;
    }
  }

  /// Returns null unless the row's cells are those of a CSV record.
  @Nullable CsvHeader getCsvHeader() {
    return hasColumn(ImportColumn.UNTYPED) ? null : csvHeader;
  }

  CsvCells getCsvCells() {
    return requireNonNull(csvCells);
  }

  int getFirstCsvCell() {
    return firstCsvCell;
  }

  void setCell(String name, @Nullable Object value) {
    setField(fieldsByName.computeIfAbsent(name, ImportField::parseName), value);
  }

  private void setField(ImportField field, @Nullable Object value) {
    ImportColumn column = field.column();
    List<String> path = field.path();
    if ((loadedColumns & column.mask) == 0) {
      replaceCell(column, path.isEmpty() ? value : new Fields());
      if (path.isEmpty()) {
        return;
      }
    }
    Object parent = cells[column.ordinal()];
    for (int depth = 0; depth < path.size() && parent instanceof Fields fields; depth++) {
      String name = path.get(depth);
      if (!fields.containsKey(name)) {
        boolean isLeaf = depth == path.size() - 1;
        fields.put(name, isLeaf ? value : new Fields());
        if (isLeaf) {
          return;
        }
      }
      parent = fields.get(name);
    }
    throw new InvalidRowException(field.name(), "another column has the same cell or field");
  }

  private void replaceCell(ImportColumn column, @Nullable Object value) {
    presentColumns |= column.mask;
    loadedColumns |= column.mask;
    cells[column.ordinal()] = value;
  }

  /// Replaces the cells that [ImportColumn#UNTYPED] holds in full.
  void applyUntypedCells() {
    String json = getText(ImportColumn.UNTYPED);
    if (json != null && JsonValues.parseJson(json) instanceof Map<?, ?> untyped) {
      untyped.forEach(
          (name, cell) -> replaceCell(ImportField.parseName(name.toString()).column(), cell));
    }
  }

  /// Whether the row has `column`, even if its cell is null.
  boolean hasColumn(ImportColumn column) {
    return hasAnyColumn(column.mask);
  }

  /// @param columnMask a union of [ImportColumn#mask]
  boolean hasAnyColumn(int columnMask) {
    return (presentColumns & columnMask) != 0;
  }

  /// Whether `column` is absent or null.
  boolean isNull(ImportColumn column) {
    if (csvHeader == null || (loadedColumns & column.mask) != 0 || !hasColumn(column)) {
      return getCell(column) == null;
    }
    int offset = csvHeader.getOffsets(column)[0];
    return getCsvCells().isNull(firstCsvCell + offset)
        && csvHeader.getField(offset).path().isEmpty();
  }

  @Nullable Object getCell(ImportColumn column) {
    if (!hasColumn(column)) {
      return null;
    }
    if ((loadedColumns & column.mask) == 0) {
      loadCsvCells(column, requireNonNull(csvHeader));
    }
    return cells[column.ordinal()];
  }

  private void loadCsvCells(ImportColumn column, CsvHeader header) {
    for (int offset : header.getOffsets(column)) {
      setField(header.getField(offset), getCsvCells().getValue(firstCsvCell + offset));
    }
  }

  @Nullable String getText(ImportColumn column) {
    Object cell = getCell(column);
    if (cell == null) {
      return null;
    }
    return cell instanceof UntypedText(String text) ? text : cell.toString();
  }

  /// Returns a subtask or element index, or -1 if the cell is null.
  int getIndex(ImportColumn column) {
    String text = getText(column);
    if (text != null && !INDEX.matcher(text).matches()) {
      throw new InvalidRowException(column, "expected an integer from 0, but got '" + text + "'");
    }
    return text == null ? -1 : Integer.parseInt(text);
  }
}
