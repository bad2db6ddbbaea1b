package io.stateward.flink.job;

import io.stateward.flink.config.FlinkConfigurations;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Formats errors for invalid options so that they include the file, the key and the value.
///
/// A `Configuration` does not record where a value came from, and Flink parses values wherever it
/// reads them, in other processes too. So the file is looked up when the message is printed.
public final class ConfigurationErrors {
  private static final String UNPARSABLE = "it cannot be parsed";
  private static final Pattern FLINK_ERROR =
      Pattern.compile("Could not parse value (?:'(.*)' )?for key '([^']+)'\\.?");
  private static final Pattern OWN_ERROR = Pattern.compile("invalid value '(.*?)' for ([^\\s:]+):");
  private static final Pattern MISSING_CLASS =
      Pattern.compile("ClassNotFoundException: ([\\w.$]+)");

  private ConfigurationErrors() {}

  /// The message for an invalid `value` of `key`, in the form that [#addFileName] recognizes.
  public static String format(String key, String value, String reason) {
    // A parser's reason usually repeats the value.
    return "invalid value '%s' for %s: %s"
        .formatted(
            Secrets.maskValue(key, value), key, Secrets.isSecretKey(key) ? UNPARSABLE : reason);
  }

  /// Whether Flink's rejection of an option's value caused `failure`.
  public static boolean isInvalidValue(Throwable failure) {
    return OWN_ERROR.matcher(RootCauseFormatter.formatRootCause(failure)).lookingAt();
  }

  /// Adds the configuration file to `error` if the value that it rejects comes from that file.
  public static String addFileName(String error, Map<String, String> environment) {
    String message =
        FLINK_ERROR
            .matcher(error)
            .replaceFirst(match -> Matcher.quoteReplacement(format(match, UNPARSABLE)));
    Matcher invalid = OWN_ERROR.matcher(message);
    Matcher missingClass = MISSING_CLASS.matcher(message);
    boolean isInvalid = invalid.find();
    if (!isInvalid && !missingClass.find()) {
      return message;
    }
    try {
      Optional<Path> file = FlinkConfigurations.findFile(environment);
      if (file.isEmpty()) {
        return message;
      }
      Map<String, String> values = FlinkConfigurations.readFile(file.get()).toMap();
      if (isInvalid) {
        return OptionValidator.listKeys(invalid.group(2)).stream()
            .filter(key -> hasValue(values, key, invalid.group(1)))
            .findFirst()
            .map(key -> replaceGroup(message, invalid, 2, key + " in " + file.get()))
            .orElse(message);
      }
      String className = missingClass.group(1);
      return values.keySet().stream()
          .filter(key -> hasValue(values, key, className))
          .min(String::compareTo)
          .map(key -> format(key + " in " + file.get(), className, "class not found"))
          .map(replacement -> replaceGroup(message, missingClass, 0, replacement))
          .orElse(message);
    } catch (IOException _) {
      return message;
    }
  }

  /// The message for the value that Flink rejects in the stack trace `trace`, if it rejects one.
  static Optional<String> findInTrace(String trace, String rootCause) {
    Matcher error = FLINK_ERROR.matcher(trace);
    return error.find() ? Optional.of(format(error, rootCause)) : Optional.empty();
  }

  private static String format(MatchResult flinkError, String reason) {
    return format(flinkError.group(2), Objects.requireNonNullElse(flinkError.group(1), ""), reason);
  }

  private static boolean hasValue(Map<String, String> values, String key, String maskedValue) {
    String value = values.get(key);
    return value != null && Secrets.maskValue(key, value).equals(maskedValue);
  }

  private static String replaceGroup(String message, Matcher match, int group, String replacement) {
    return message.substring(0, match.start(group))
        + replacement
        + message.substring(match.end(group));
  }
}
