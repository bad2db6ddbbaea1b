package io.stateward.savepoint.rewrite;

import java.util.Optional;
import java.util.stream.Stream;

/// The columns of a file that is imported, which are those that `dump` writes.
enum ImportColumn {
  OPERATOR("operator"),
  UID("uid"),
  OPERATOR_NAME("name"),
  STATE("state"),
  SUBTASK("subtask"),
  KEY("key"),
  NAMESPACE("namespace"),
  INDEX("index"),
  MAP_KEY("mapKey"),
  VALUE("value"),
  LAST_WRITE("lastWrite"),
  ROW_KIND("rowKind"),
  /// A JSON object of the cells that do not fit their Parquet columns.
  UNTYPED("untyped");

  final String label;

  /// The bit of this column in a set of columns.
  final int mask;

  @SuppressWarnings("EnumOrdinal") // The bit is not stored.
  ImportColumn(String label) {
    mask = 1 << ordinal();
    this.label = label;
  }

  static Optional<ImportColumn> findByLabel(String label) {
    return Stream.of(values()).filter(column -> column.label.equalsIgnoreCase(label)).findAny();
  }
}
