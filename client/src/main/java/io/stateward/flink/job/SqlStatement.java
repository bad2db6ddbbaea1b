package io.stateward.flink.job;

import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.GlobalConfiguration;
import org.jspecify.annotations.Nullable;

/// One statement of a script, without comments or the final semicolon.
///
/// @param line the 1-based number of its first line
record SqlStatement(int line, String text) {
  private static final int FLAGS = Pattern.CASE_INSENSITIVE | Pattern.DOTALL;
  private static final String QUOTED = "'((?:[^']++|'')*+)'";
  private static final Pattern SET =
      Pattern.compile(
          "SET\\s*(?:" + QUOTED + "|\\s([^\\s='\"]++))\\s*=\\s*(?:" + QUOTED + "|([^'\"].*))",
          FLAGS);
  private static final Pattern RESET =
      Pattern.compile("RESET(?:\\s*" + QUOTED + "|\\s+([^\\s'\"]+))?", FLAGS);
  private static final Pattern JOB_STATEMENT =
      Pattern.compile(
          "(?:\\(|(?:INSERT|EXECUTE|SELECT|WITH|VALUES|TABLE|UPDATE|DELETE|COMPILE)\\b"
              + "|(?:CREATE|REPLACE)\\b[^(]*?\\bTABLE\\b.*\\bAS\\s+SELECT\\b)",
          FLAGS);

  private static final Pattern OPTION =
      Pattern.compile(
          "['\"]([\\w.-]++)['\"]\\W{0,8}?(?:" + QUOTED + "|\"([^\"]++)\"|(\\w[^\\s,)]*+))");

  /// A `SET` or a `RESET`, which belong to the client and not to Flink's planner.
  ///
  /// @param key null to reset every key
  /// @param value null to reset
  record Setting(@Nullable String key, @Nullable String value) {}

  Optional<Setting> parseSetting() {
    Matcher set = SET.matcher(text);
    if (set.matches()) {
      return Optional.of(new Setting(extractToken(set, 1), extractToken(set, 3)));
    }
    Matcher reset = RESET.matcher(text);
    return reset.matches()
        ? Optional.of(new Setting(extractToken(reset, 1), null))
        : Optional.empty();
  }

  /// Whether the leading keywords are those of a statement that runs a job.
  boolean isJobStatement() {
    return JOB_STATEMENT.matcher(text).lookingAt();
  }

  /// Masks the values of this statement's secret options in `message`. A syntax error quotes such a
  /// value without its key.
  String maskSecrets(String message) {
    String masked = message;
    Matcher option = OPTION.matcher(text);
    for (int start = 0; option.find(start); start = option.start() + 1) {
      String value =
          Stream.of(option.group(2), option.group(3), option.group(4))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse("");
      if (!value.isBlank() && Secrets.isSecretKey(option.group(1))) {
        masked =
            masked.replaceAll(
                "(?<!\\w)" + Pattern.quote(value) + "(?!\\w)", GlobalConfiguration.HIDDEN_CONTENT);
      }
    }
    return masked;
  }

  /// Returns the unescaped text of `quotedGroup` or, if that did not match, the unquoted text of
  /// the next group.
  private static @Nullable String extractToken(Matcher match, int quotedGroup) {
    String quoted = match.group(quotedGroup);
    return quoted == null ? match.group(quotedGroup + 1) : quoted.replace("''", "'").strip();
  }
}
