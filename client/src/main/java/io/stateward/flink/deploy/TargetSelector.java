package io.stateward.flink.deploy;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.RestOptions;
import org.jspecify.annotations.Nullable;

/// Applies an explicit cluster address or target name to Flink's configuration.
public final class TargetSelector {
  private TargetSelector() {}

  /// Sets `execution.target` in `configuration`. `address` takes precedence over `targetName`,
  /// which takes precedence over the configured value. `yarn-per-job` becomes [YarnTarget#PER_JOB].
  ///
  /// @param overrides the settings in `configuration` that are not from the configuration file
  public static void selectTarget(
      Configuration configuration,
      @Nullable String address,
      @Nullable String targetName,
      Map<String, String> overrides) {
    if (address != null) {
      configuration.set(DeploymentOptions.TARGET, "remote");
      // As in Flink, address replaces the file's rest.path, and an override replaces both.
      if (!overrides.containsKey(RestOptions.PATH.key())) {
        configuration.removeConfig(RestOptions.PATH);
      }
      return;
    }
    if (targetName != null) {
      configuration.set(DeploymentOptions.TARGET, targetName);
    }
    if (configuration.get(DeploymentOptions.TARGET, "").equals("yarn-per-job")) {
      configuration.set(DeploymentOptions.TARGET, YarnTarget.PER_JOB);
    }
  }
}
