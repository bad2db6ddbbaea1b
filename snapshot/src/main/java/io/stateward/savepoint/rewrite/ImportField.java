package io.stateward.savepoint.rewrite;

import java.util.List;

/// What a column of an imported file holds: a whole cell, or one field of it, as `value.total`.
///
/// @param path empty for the whole cell
record ImportField(String name, ImportColumn column, List<String> path) {
  /// @throws InvalidRowException if `name` is unknown
  static ImportField parseName(String name) {
    List<String> parts = List.of(name.split("\\.", -1));
    ImportColumn column =
        ImportColumn.findByLabel(parts.getFirst())
            .orElseThrow(() ->
                new InvalidRowException(
                    name,
                    "unknown column; expected key, namespace, mapKey, value, a field such as"
                        + " value.total, index, subtask, lastWrite or rowKind"));
    return new ImportField(name, column, parts.subList(1, parts.size()));
  }
}
