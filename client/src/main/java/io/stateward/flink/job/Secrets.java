package io.stateward.flink.job;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.GlobalConfiguration;

/// Masks credentials in configuration values and in messages before they are printed.
public final class Secrets {
  private static final String MASK = GlobalConfiguration.HIDDEN_CONTENT;

  /// The last word of a key whose value is a credential. Flink's own list lacks most of these.
  private static final String SECRET_SUFFIX =
      "(?:pass(?:word|wd|phrase)|(?:store|key|[._-])pass|[._-]pwd|secret|token|credentials?"
          + "|(?:access|secret|private|account|encryption|service|api|sse|ssl)[._-]?key"
          + "(?:[._-]?id)?|authorization|auth-params|basic-auth[\\w.-]{0,20}|user[._-]info"
          + "|jaas\\.config|http-headers|fs\\.azure\\.(?:account\\.key|sas)[\\w.-]{0,200})";

  private static final Pattern SECRET_KEY =
      Pattern.compile(SECRET_SUFFIX + "$", Pattern.CASE_INSENSITIVE);

  /// A shell word: quoted parts may contain spaces, and an unclosed quote extends to the line's
  /// end.
  private static final String SHELL_WORD =
      "(?:\"(?:[^\"\\\\\\n]++|\\\\.)*+\"?|'[^'\\n]*+'?|\\\\.|[^\\s'\"])++";

  /// In each of these patterns, the text after group 1 is the credential.
  private static final Pattern[] MESSAGE_PATTERNS = {
    compilePattern(
        "(\\b[a-z][a-z0-9+.-]{0,30}://[^\\s/:@]*+:(?!\\d+[/,]))\\S*?(?=@[^\\s@/]*+(?:[/\\s]|$))"),
    compilePattern("((['\"])-D[\\w.-]{0,200}?" + SECRET_SUFFIX + "=)(?:(?!\\2).)*+"),
    compilePattern("(" + SECRET_SUFFIX + "'\\s*+[=:]\\s*+')(?:[^']++|'')*+"),
    compilePattern("(" + SECRET_SUFFIX + "\"\\s*+[=:]\\s*+\")(?:[^\"\\\\]++|\\\\.)*+"),
    compilePattern("(" + SECRET_SUFFIX + "=(?:(?:Basic|Bearer) )?)(?!\\*{6})" + SHELL_WORD),
    compilePattern("(value ')[^\\n]*?(?=' for (?:key ')?[\\w.-]{0,200}?" + SECRET_SUFFIX + "\\b)")
  };

  /// Forms that would also match the prose of a message, such as `unexpected token: x`.
  private static final Pattern[] VALUE_PATTERNS = {
    compilePattern(
        "(" + SECRET_SUFFIX + "\\s*+[=:]\\s*+(?:(?:Basic|Bearer) )?+)(?!\\*{6})" + SHELL_WORD),
    compilePattern("((?<!\\S)--?[\\w.-]{0,200}?" + SECRET_SUFFIX + "\\s++)" + SHELL_WORD)
  };

  private Secrets() {}

  /// Whether the whole value of `key` is a credential.
  public static boolean isSecretKey(String key) {
    return GlobalConfiguration.isSensitive(key) || SECRET_KEY.matcher(key).find();
  }

  /// The printable form of the option `key`. Credentials inside `value`, such as a JVM option or
  /// the password of a URL, are masked too.
  public static String maskValue(String key, String value) {
    return isSecretKey(key) ? MASK : maskMatches(maskMessage(value), VALUE_PATTERNS);
  }

  /// Masks the credentials in an error message, a stack trace or an execution plan.
  public static String maskMessage(String message) {
    return maskMatches(message, MESSAGE_PATTERNS);
  }

  private static String maskMatches(String text, Pattern[] patterns) {
    String masked = text;
    for (Pattern pattern : patterns) {
      masked = pattern.matcher(masked).replaceAll("$1" + Matcher.quoteReplacement(MASK));
    }
    return masked;
  }

  private static Pattern compilePattern(String regex) {
    return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
  }
}
