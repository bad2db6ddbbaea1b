package io.stateward.flink.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.util.ExceptionUtils;

/// Loads Flink's configuration as the `flink` command of the release in `FLINK_HOME` would.
public final class FlinkConfigurations {
  /// The launcher renames `FLINK_CONF_DIR` to this if the directory has no `config.yaml`. Flink's
  /// file formats read `FLINK_CONF_DIR` in static initializers, which fail without that file.
  public static final String LEGACY_DIRECTORY_VARIABLE = "STATEWARD_FLINK_CONF_DIR";

  private static final String LEGACY_FILE = "flink-conf.yaml";

  /// `flink-conf.yaml` has no quoting, but a quote at each end is never part of these paths.
  private static final Set<String> PATH_KEYS =
      Set.of(
          "execution.checkpointing.dir",
          "execution.checkpointing.savepoint-dir",
          "execution.savepoint.path",
          "execution.state-recovery.path",
          "high-availability.storageDir",
          "savepoints.state.backend.fs.dir",
          "state.backend.fs.checkpointdir",
          "state.checkpoints.dir",
          "state.savepoints.dir");

  private FlinkConfigurations() {}

  /// Loads the file in `FLINK_CONF_DIR` or `FLINK_HOME/conf`, if either is set, and applies
  /// `overrides`. Flink 1.x options are translated for the Flink release in this process.
  public static Configuration load(Map<String, String> environment, Map<String, String> overrides)
      throws IOException {
    Optional<Path> file = findFile(environment);
    var configuration = file.isPresent() ? readFile(file.get()) : new Configuration();
    overrides.forEach(configuration::setString);
    // Flink 2 ignores removed keys, so an obsolete key must not, for example, enable TLS.
    if (file.filter(path -> path.endsWith(LEGACY_FILE)).isPresent()
        || FlinkInstallation.find(environment).map(FlinkInstallation::isFlink1).orElse(true)) {
      LegacyOptions.translateKeys(configuration);
    }
    LegacyOptions.translateValues(configuration);
    return configuration;
  }

  /// Initializes Flink's file systems, which are global to the process, with `configuration`.
  public static void applyToFileSystems(Configuration configuration) throws ConfigurationException {
    FileSystemSetup.initializeFileSystems(configuration);
  }

  /// Returns the configuration file. If both exist, Flink 1.x reads `flink-conf.yaml` and Flink 2.x
  /// reads `config.yaml`.
  public static Optional<Path> findFile(Map<String, String> environment) throws IOException {
    Optional<Path> directory =
        getPath(environment, "FLINK_CONF_DIR")
            .or(() -> getPath(environment, LEGACY_DIRECTORY_VARIABLE))
            .or(() ->
                getPath(environment, "FLINK_HOME")
                    .filter(FlinkConfigurations::isConfigurationExpected)
                    .map(home -> home.resolve("conf")));
    if (directory.isEmpty()) {
      return Optional.empty();
    }
    Path standardFile = directory.get().resolve(GlobalConfiguration.FLINK_CONF_FILENAME);
    Path legacyFile = directory.get().resolve(LEGACY_FILE);
    if (Files.isRegularFile(legacyFile)
        && (!Files.isRegularFile(standardFile)
            || FlinkInstallation.find(environment)
                .filter(FlinkInstallation::isFlink1)
                .isPresent())) {
      return Optional.of(legacyFile);
    }
    if (Files.isRegularFile(standardFile)) {
      return Optional.of(standardFile);
    }
    throw new ConfigurationException(
        "no config.yaml or flink-conf.yaml in "
            + directory.get()
            + "\nCorrect or unset FLINK_CONF_DIR and FLINK_HOME.");
  }

  /// Reads the options in `file` without translating them.
  public static Configuration readFile(Path file) throws IOException {
    return file.endsWith(LEGACY_FILE) ? readLegacyFile(file) : readYamlFile(file);
  }

  private static boolean isConfigurationExpected(Path home) {
    return Files.exists(home.resolve("conf")) || !Files.exists(home.resolve("lib"));
  }

  private static Optional<Path> getPath(Map<String, String> environment, String variable) {
    return Optional.ofNullable(environment.get(variable))
        .filter(value -> !value.isBlank())
        .map(value -> Path.of(value).toAbsolutePath());
  }

  private static Configuration readYamlFile(Path file) throws ConfigurationException {
    try {
      return GlobalConfiguration.loadConfiguration(String.valueOf(file.getParent()));
    } catch (RuntimeException e) {
      Throwable cause = Optional.ofNullable(e.getCause()).orElse(e);
      String problem =
          ExceptionUtils.findThrowable(e, ClassCastException.class).isPresent()
              ? "expected lines of the form 'key: value'"
              : String.valueOf(cause.getMessage())
                  .lines()
                  .map(String::strip)
                  .collect(Collectors.joining(" "))
                  .replace("Value must not be null.", "a key has no value after its colon")
                  .replaceAll("(undefined alias|for the tag|undefined tag handle) \\S+", "$1");
      // The cause is omitted: it quotes an unquoted password that starts with * or !.
      throw new ConfigurationException(file + " is not valid YAML: " + problem);
    }
  }

  /// Reads `flink-conf.yaml`, which is not YAML: each line is `key: value`, and `#` starts a
  /// comment.
  private static Configuration readLegacyFile(Path file) throws IOException {
    var configuration = new Configuration();
    List<String> lines = TextFiles.readLeniently(file, file.toString()).lines().toList();
    for (int index = 0; index < lines.size(); index++) {
      String line = lines.get(index).split("#", 2)[0].strip();
      String position = file + ", line " + (index + 1);
      TextFiles.requireDecoded(line, position);
      String[] pair = line.split(": ", 2);
      if (pair.length == 2) {
        String key = pair[0].strip();
        String value = pair[1].strip();
        configuration.setString(
            key, PATH_KEYS.contains(key) ? value.replaceFirst("^(['\"])(.*)\\1$", "$2") : value);
      } else if (!line.isEmpty() && !line.endsWith(":") && !line.equals("---")) {
        throw new ConfigurationException(
            position + ": expected 'key: value', with a space after the colon");
      }
    }
    return configuration;
  }
}
