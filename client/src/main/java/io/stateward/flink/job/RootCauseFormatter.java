package io.stateward.flink.job;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.regex.Pattern;

/// Formats the root cause of an exception chain as one line. It parses the printed stack trace,
/// because a cluster returns failures only as text.
public final class RootCauseFormatter {
  private static final String CAUSED_BY = "Caused by: ";
  private static final int MAX_LENGTH = 600;
  private static final String PACKAGE_PREFIX = "(?:[a-z_][\\w]*\\.)+";

  /// Generic exception class names, which are removed from the start of a message.
  private static final Pattern GENERIC_EXCEPTIONS =
      Pattern.compile(
          "^(?:(?:org\\.apache\\.[\\w.$]+|io\\.stateward\\.[\\w.$]+|java\\.[a-z.]+"
              + "(?:|Runtime|IO|IllegalState|IllegalArgument|Completion|Execution)Exception): )+");

  private static final Pattern LEADING_PACKAGE =
      Pattern.compile("^" + PACKAGE_PREFIX + "(?=[A-Z])");

  private RootCauseFormatter() {}

  /// The root cause of `failure`, on one line.
  public static String formatRootCause(Throwable failure) {
    var trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return formatRootCause(trace.toString());
  }

  /// The root cause in a printed stack trace, on one line.
  public static String formatRootCause(String trace) {
    List<String> lines = trace.lines().filter(line -> !line.isBlank()).toList();
    String root =
        lines.reversed().stream()
            .filter(line -> line.startsWith(CAUSED_BY))
            .map(line -> line.substring(CAUSED_BY.length()))
            .findFirst()
            .orElse(lines.isEmpty() ? "no error message" : lines.getFirst());
    String reason = formatExceptionLine(root);
    return ConfigurationErrors.findInTrace(trace, reason).orElse(reason);
  }

  /// Masks credentials in `ClassName: message`, truncates it to [#MAX_LENGTH], and removes the
  /// package name or a generic class name.
  static String formatExceptionLine(String exception) {
    String masked = Secrets.maskMessage(exception);
    String truncated =
        masked.length() > MAX_LENGTH ? masked.substring(0, MAX_LENGTH) + "..." : masked;
    String message = GENERIC_EXCEPTIONS.matcher(truncated).replaceFirst("");
    return LEADING_PACKAGE.matcher(message).replaceFirst("").strip();
  }
}
