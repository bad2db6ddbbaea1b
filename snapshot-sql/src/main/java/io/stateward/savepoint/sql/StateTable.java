package io.stateward.savepoint.sql;

import io.stateward.savepoint.StateRef;
import java.util.List;

/// A state that has been loaded into DuckDB.
///
/// @param name the table's name in the schema [#SCHEMA]
/// @param columns the type of a row
record StateTable(
    StateRef state,
    String name,
    long rowCount,
    DuckDbType.Struct columns,
    List<InvalidField> invalidFields) {
  static final String SCHEMA = "stateward_tables";

  String qualifiedName() {
    return SCHEMA + "." + name;
  }
}
