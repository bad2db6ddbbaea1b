package io.stateward.cli.options;

import io.stateward.cli.CommandContext;
import io.stateward.cli.CommandException;
import io.stateward.flink.config.FlinkConfigurations;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.InvalidTargetException;
import io.stateward.flink.deploy.JobController;
import io.stateward.flink.deploy.TargetSelector;
import io.stateward.flink.deploy.YarnTarget;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The picocli mixin for the options that select the Flink deployment.
public final class TargetOptions {
  private static final String YARN_CLUSTER = "yarn-cluster";

  @Option(
      names = {"-m", "--jobmanager", "-jobmanager"},
      paramLabel = "HOST:PORT",
      description =
          "A cluster's REST endpoint, with any path prefix, or yarn-cluster. Default: the"
              + " configured cluster, or the embedded Flink.")
  @Nullable String address;

  @Option(
      names = {"-t", "--target", "-target"},
      paramLabel = "TARGET",
      description =
          "'local' for the embedded Flink, 'remote' for the configured cluster,"
              + " 'yarn-application' or 'yarn-session'.")
  @Nullable String kind;

  @Option(
      names = {
        "-z",
        "--zookeeperNamespace",
        "-zookeeperNamespace",
        "-yz",
        "--yarnzookeeperNamespace"
      },
      paramLabel = "NAMESPACE",
      description = "Sets high-availability.cluster-id.")
  @Nullable String namespace;

  @Option(
      names = {"-yid", "--yarnapplicationId", "--applicationId", "--applicationID"},
      paramLabel = "APPLICATION",
      description = "The YARN application that Flink runs in.")
  @Nullable String application;

  @Option(names = "-yD", paramLabel = "KEY=VALUE", description = "Same as -D.")
  Map<String, String> yarnSettings = new LinkedHashMap<>();

  @Mixin SettingsOption settings = new SettingsOption();

  /// The options for a new YARN application. They are set only if the command declares this mixin.
  public final YarnOptions yarn = new YarnOptions();

  /// Returns the settings from `-D` and `-yD`. `-D` takes precedence.
  public Map<String, String> getOverrides() {
    var overrides = new LinkedHashMap<>(yarnSettings);
    overrides.putAll(settings.values);
    return overrides;
  }

  /// Returns the `-D` settings that are equivalent to the overrides and the YARN options.
  public Map<String, String> getExplicitSettings() {
    var given = new Configuration();
    yarn.toFlags().applyTo(given, getOverrides());
    return new TreeMap<>(given.toMap());
  }

  /// Loads Flink's configuration and applies these options.
  public Configuration loadConfiguration(CommandContext context) throws IOException {
    Configuration configuration = FlinkConfigurations.load(context.environment(), getOverrides());
    boolean isYarnCluster = YARN_CLUSTER.equals(address);
    TargetSelector.selectTarget(
        configuration,
        isYarnCluster ? null : address,
        isYarnCluster ? YarnTarget.PER_JOB : kind,
        getOverrides());
    if (namespace != null) {
      configuration.set(HighAvailabilityOptions.HA_CLUSTER_ID, namespace);
    }
    applyYarnOptions(configuration);
    return configuration;
  }

  private void applyYarnOptions(Configuration configuration) {
    boolean hasAddress = address != null && !address.equals(YARN_CLUSTER);
    if (application != null) {
      if (hasAddress
          || (kind != null && !List.of(YarnTarget.PER_JOB, YarnTarget.SESSION).contains(kind))) {
        throw CommandException.newUsageError(
            "-yid and " + (hasAddress ? "-m" : "-t") + " select different clusters");
      }
      YarnTarget.selectSession(configuration, validateApplicationId(application));
    }
    if (YarnTarget.isConfiguredIn(configuration)) {
      yarn.toFlags().applyTo(configuration, getOverrides());
    } else if (!yarn.toFlags().isEmpty()) {
      throw CommandException.newUsageError("the YARN options require -m yarn-cluster");
    }
  }

  /// Returns `id`, or throws a usage error if it is not a YARN application id.
  public static String validateApplicationId(String id) {
    if (!id.matches("application_\\d{1,18}_\\d{1,9}")) {
      throw CommandException.newUsageError(
          "'" + id + "' is not a YARN application's id, such as application_1537000000000_0001");
    }
    return id;
  }

  /// Opens the file systems for snapshot paths. The caller must close the result.
  public Storage openStorage(CommandContext context) {
    return new Storage(context.environment(), getOverrides());
  }

  public DeploymentTarget resolveTarget(CommandContext context) throws IOException {
    return resolveTarget(context, context.console()::printNote);
  }

  /// Returns the selected deployment target.
  ///
  /// @param submissionLogger receives one output line for each YARN application that is submitted
  public DeploymentTarget resolveTarget(CommandContext context, Consumer<String> submissionLogger)
      throws IOException {
    Configuration configuration = loadConfiguration(context);
    if (YarnTarget.isConfiguredIn(configuration)) {
      return new YarnCommandSupport(context, configuration, getOverrides())
          .createTarget(submissionLogger);
    }
    try {
      return DeploymentTarget.of(
          address,
          configuration,
          context.environment(),
          url -> context.console().printNote("JobManager Web Interface: " + url));
    } catch (InvalidTargetException e) {
      throw CommandException.newUsageError(String.valueOf(e.getMessage()));
    }
  }

  /// Returns a controller for the job with this `id`.
  public JobController resolveJob(CommandContext context, String id)
      throws IOException, InterruptedException {
    if (!isJobId(id)) {
      throw CommandException.newUsageError(
          "'" + id + "' is not a job id, which is 32 hex digits\n'stateward list' shows the ids.");
    }
    return resolveTarget(context).getActiveJob(id);
  }

  /// Returns the command-line arguments that select the same deployment.
  public List<String> toArguments() {
    var arguments = new ArrayList<String>();
    if (address != null) {
      arguments.addAll(List.of("-m", address));
    } else if (kind != null) {
      arguments.addAll(List.of("-t", kind));
    }
    if (application != null) {
      arguments.addAll(List.of("-yid", application));
    }
    if (namespace != null) {
      arguments.addAll(List.of("-z", namespace));
    }
    return arguments;
  }

  static boolean isJobId(String id) {
    return id.matches("\\p{XDigit}{32}");
  }
}
