package io.stateward.flink.plugin;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;

/// Translates a configuration that was written for Flink's Hadoop or Presto S3 plugin for the
/// bundled plugin, which would otherwise ignore its endpoint, credentials or encryption.
final class BundledS3Settings {
  private static final String ENDPOINT = "s3.endpoint";
  private static final String REGION = "s3.region";

  /// The prefixes that the other plugins accept, in order of precedence.
  private static final List<String> PREFIXES = List.of("s3.", "s3a.", "fs.s3a.", "presto.s3.");

  /// Each key of the bundled plugin, with the suffixes that have the same meaning.
  private static final Map<String, List<String>> ALIASES =
      Map.of(
          ENDPOINT,
          List.of("endpoint"),
          REGION,
          List.of("region", "endpoint.region"),
          "s3.access-key",
          List.of("access-key", "access.key"),
          "s3.secret-key",
          List.of("secret-key", "secret.key"),
          "s3.path-style-access",
          List.of("path-style-access", "path.style.access"));

  /// Suffixes that select where or how objects are stored, and that cannot be translated.
  private static final String UNSUPPORTED_SUFFIXES =
      "(server-side-)?encryption.*|sse\\.(enabled|kms-key-id)|kms-key-id|bucket\\..*";

  private BundledS3Settings() {}

  static Configuration translateConfiguration(
      String scheme, Configuration original, Map<String, String> environment) throws IOException {
    Map<String, String> settings = new TreeMap<>(original.toMap());
    rejectUnsupportedKeys(settings);
    var translated = new Configuration(original);
    ALIASES.forEach((key, suffixes) ->
        PREFIXES.stream()
            .flatMap(prefix -> suffixes.stream().map(suffix -> prefix + suffix))
            .filter(settings::containsKey)
            .findFirst()
            .ifPresent(alias -> translated.setString(key, original.getString(alias, ""))));
    String endpoint = translated.getString(ENDPOINT, "");
    if (!endpoint.isEmpty() && !endpoint.contains("://")) {
      boolean plainHttp =
          PREFIXES.stream()
              .flatMap(prefix ->
                  List.of(prefix + "connection.ssl.enabled", prefix + "ssl.enabled").stream())
              .anyMatch(key -> "false".equalsIgnoreCase(settings.get(key)));
      translated.setString(ENDPOINT, (plainHttp ? "http://" : "https://") + endpoint);
    }
    // The plugin requires a region, which a server other than Amazon's usually does not have.
    if (!endpoint.isEmpty()
        && !endpoint.toLowerCase(Locale.ROOT).contains(".amazonaws.com")
        && !translated.containsKey(REGION)
        && !environment.containsKey("AWS_REGION")) {
      translated.setString(REGION, "us-east-1");
    }
    if (scheme.equals("s3p")) {
      // The plugin's bulk download parses only s3: and s3a: URIs.
      translated.setString("s3.bulk-copy.enabled", "false");
    }
    return translated;
  }

  private static void rejectUnsupportedKeys(Map<String, String> settings) throws IOException {
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      String key = setting.getKey();
      if (!setting.getValue().equalsIgnoreCase("false")
          && PREFIXES.stream()
              .filter(key::startsWith)
              .anyMatch(prefix -> key.substring(prefix.length()).matches(UNSUPPORTED_SUFFIXES))) {
        throw new IOException(
            "the bundled S3 plugin, flink-s3-fs-native, does not support the setting "
                + key
                + "\nUse s3.endpoint, s3.sse.type and s3.sse.kms.key-id instead, or install"
                + " flink-s3-fs-presto.");
      }
    }
  }
}
