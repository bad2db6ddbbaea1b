package io.stateward.flink.deploy;

import io.stateward.flink.backend.BackendJar;
import io.stateward.flink.job.JobException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/// Checks that a session cluster can load Stateward's backend, and names the jar that it needs.
final class BackendInstallationCheck {
  private static final int MIN_JAVA_VERSION = 25;

  /// Flink reports its JVM as `NAME - VENDOR - SPECIFICATION_VERSION/VERSION`.
  private static final Pattern JAVA_VERSION = Pattern.compile(" - (?:1\\.)?(\\d{1,4})/");

  private static final Pattern MISSING_BACKEND_CLASS =
      Pattern.compile(
          "(?s)(ClassNotFoundException|NoClassDefFoundError).*io.stateward.flink.(backend.|StatewardBackendFactory)");

  private BackendInstallationCheck() {}

  /// Throws if `job` selects Stateward's backend and the JobManager's JVM cannot load it. An
  /// upgrade then fails before it stops the running job.
  ///
  /// @param release the cluster's Flink release
  static void requireInstalled(FlinkClusterClient cluster, String release, Configuration job)
      throws JobException, InterruptedException {
    if (job.get(StateBackendOptions.STATE_BACKEND).startsWith("io.stateward.flink.")) {
      String description = "the cluster at " + cluster.rest() + " runs Flink " + release;
      BackendJar jar =
          BackendJar.findForRelease(release)
              .orElseThrow(() ->
                  new JobException(
                      description + "\n" + BackendJar.formatUnsupportedRelease(release)));
      checkEnvironment(cluster.rest().get("/jobmanager/environment"), description, jar);
    }
  }

  /// @param environment the JobManager's description of its JVM and class path
  static void checkEnvironment(JsonNode environment, String clusterDescription, BackendJar jar)
      throws JobException {
    Matcher java = JAVA_VERSION.matcher(environment.path("jvm").path("version").asText());
    if (java.find() && Integer.parseInt(java.group(1)) < MIN_JAVA_VERSION) {
      throw new JobException(
          "%s on Java %s, and Stateward's backend needs Java %d\nRun the cluster on that Java, or set state.backend.type to rocksdb, which reads the same snapshots."
              .formatted(clusterDescription, java.group(1), MIN_JAVA_VERSION));
    }
    List<String> statewardJars =
        environment
            .path("classpath")
            .valueStream()
            .map(entry -> entry.asText().replaceFirst(".*[/\\\\]", ""))
            .filter(name -> name.contains("stateward"))
            .toList();
    if (statewardJars.isEmpty()) {
      throw new JobException(
          clusterDescription + " without Stateward's backend\n" + formatInstallHint(jar));
    }
    // The first jar on the class path is the one that is loaded.
    for (BackendJar other : BackendJar.values()) {
      if (other != jar && statewardJars.getFirst().equals(other.getFileName())) {
        throw new JobException(
            "%s, and its %s is for another release\nReplace it with %s in lib/ on every node, and restart the cluster."
                .formatted(clusterDescription, other.getFileName(), jar.getFileName()));
      }
    }
  }

  /// Returns a line to append to `error`, from a cluster of `release`, if it reports a missing
  /// class of the backend. Otherwise it returns an empty string.
  static String formatMissingJarHint(String error, String release) {
    if (!MISSING_BACKEND_CLASS.matcher(error).find()) {
      return "";
    }
    return "\n"
        + BackendJar.findForRelease(release)
            .map(BackendInstallationCheck::formatInstallHint)
            .orElseGet(() -> BackendJar.formatUnsupportedRelease(release));
  }

  private static String formatInstallHint(BackendJar jar) {
    return "Copy %s into lib/ on every node, and restart the cluster.".formatted(jar.getFileName());
  }
}
