package io.stateward.flink.config;

import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// The Flink installation in `FLINK_HOME`.
///
/// @param release such as `1.20`
/// @param jars the jars under its `lib` directory
public record FlinkInstallation(String release, List<Path> jars) {
  private static final Pattern CORE_JAR =
      Pattern.compile("flink-(?:dist|core)(?:_[\\d.]+)?-(\\d+\\.\\d+).*\\.jar");

  /// Returns the installation, or empty if no jar name in `FLINK_HOME/lib` identifies the release.
  public static Optional<FlinkInstallation> find(Map<String, String> environment)
      throws IOException {
    String home = environment.getOrDefault("FLINK_HOME", "");
    Path lib = Path.of(home, "lib").toAbsolutePath();
    if (home.isBlank() || !Files.isDirectory(lib)) {
      return Optional.empty();
    }
    List<Path> jars;
    try (Stream<Path> files = Files.walk(lib, FileVisitOption.FOLLOW_LINKS)) {
      jars = files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    }
    return jars.stream()
        .map(jar -> CORE_JAR.matcher(jar.getFileName().toString()))
        .filter(Matcher::matches)
        .findFirst()
        .map(name -> new FlinkInstallation(name.group(1), jars));
  }

  boolean isFlink1() {
    return isFlink1(release);
  }

  /// Whether `release`, such as `1.20`, is a 1.x release.
  public static boolean isFlink1(String release) {
    return release.startsWith("1.");
  }
}
