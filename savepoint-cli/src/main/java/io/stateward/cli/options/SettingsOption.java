package io.stateward.cli.options;

import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/// The `-D key=value` flag, as a picocli mixin.
public final class SettingsOption {
  @Option(
      names = "-D",
      paramLabel = "KEY=VALUE",
      description = "Override a setting of Flink's or Hadoop's configuration.")
  public Map<String, String> values = new LinkedHashMap<>();
}
