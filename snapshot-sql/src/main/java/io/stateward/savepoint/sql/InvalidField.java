package io.stateward.savepoint.sql;

import org.jspecify.annotations.Nullable;

/// A field in which at least one row of a table does not have its stored value.
///
/// @param path [FieldPath#ROW] if the number of rows is unknown
/// @param undecodedType the serializer or class that could not be decoded, or null if the value was
///   decoded and does not fit the field's SQL type
/// @param isNulled whether the field is NULL in the affected rows, whose `untyped` has the value
record InvalidField(FieldPath path, @Nullable String undecodedType, boolean isNulled) {
  String describe(String table) {
    String subject = path.equals(FieldPath.ROW) ? table : path + " of " + table;
    return undecodedType == null
        ? subject + ", which is NULL where the stored value does not fit its SQL type"
        : subject + ", which depends on undecoded values of " + undecodedType;
  }
}
