package io.stateward.savepoint.sql;

import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Thrown if a statement has a syntax error, or references an unknown column, function or type.
public final class InvalidStatementException extends SQLException {
  private static final long serialVersionUID = 1L;

  /// DuckDB's driver exposes the error category only in the message.
  private static final Pattern ERROR_CATEGORY = Pattern.compile("(Parser|Binder|Catalog) Error: ");

  private InvalidStatementException(String message, SQLException cause) {
    super(message, cause.getSQLState(), cause.getErrorCode(), cause);
  }

  /// Converts a parser, binder or catalog `error` to this type, and returns any other unchanged.
  static SQLException classifyError(SQLException error) {
    String message = String.valueOf(error.getMessage());
    Matcher category = ERROR_CATEGORY.matcher(message);
    return category.find()
        ? new InvalidStatementException(message.substring(category.start()), error)
        : error;
  }
}
