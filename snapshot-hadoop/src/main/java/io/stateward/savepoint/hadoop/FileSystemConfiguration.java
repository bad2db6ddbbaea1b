package io.stateward.savepoint.hadoop;

import io.stateward.flink.config.FileSystemSetup;
import io.stateward.flink.config.FlinkConfigurations;
import java.io.IOException;
import java.util.Map;
import org.apache.flink.configuration.Configuration;

/// The sources of the file system configuration. It is loaded lazily, because local files need
/// none.
///
/// @param flink Flink's configuration, with `overrides` applied and the plugins directory set
record FileSystemConfiguration(
    Map<String, String> environment, Map<String, String> overrides, Configuration flink) {
  static FileSystemConfiguration load(
      Map<String, String> environment, Map<String, String> overrides) throws IOException {
    Configuration flink = FlinkConfigurations.load(environment, overrides);
    FileSystemSetup.findPluginsDirectory(flink, environment)
        .ifPresent(directory -> flink.setString(FileSystemSetup.PLUGINS_KEY, directory));
    return new FileSystemConfiguration(environment, overrides, flink);
  }

  /// Returns the environment variable `name`, or the empty string if it is unset.
  String getEnvironmentVariable(String name) {
    return environment.getOrDefault(name, "");
  }
}
