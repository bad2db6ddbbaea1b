package io.stateward.flink.job;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.client.cli.ClientOptions;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.NettyShuffleEnvironmentOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.RpcOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.core.fs.Path;
import org.apache.flink.state.rocksdb.RocksDBConfigurableOptions;
import org.apache.flink.state.rocksdb.RocksDBNativeMetricOptions;
import org.apache.flink.state.rocksdb.RocksDBOptions;

/// Rejects invalid values of a job's options before the job is planned. Flink reads many of them
/// only on the cluster, which during an upgrade is after the old job has stopped.
public final class OptionValidator {
  private static final Pattern BACKEND_NAME =
      Pattern.compile("(?i)hashmap|rocksdb|forst|[\\w$]+(?:\\.[\\w$]+)+");

  private static final List<Class<?>> JOB_OPTIONS =
      Stream.concat(
              Stream.of(
                  CheckpointingOptions.class,
                  CoreOptions.class,
                  DeploymentOptions.class,
                  ExecutionOptions.class,
                  PipelineOptions.class,
                  RestartStrategyOptions.class,
                  StateBackendOptions.class,
                  StateRecoveryOptions.class),
              findRocksDbOptions())
          .toList();

  /// Options that are validated only when they are read, as with the `flink` command.
  private static final List<Class<?>> PROCESS_OPTIONS =
      List.of(
          ClientOptions.class,
          HighAvailabilityOptions.class,
          JobManagerOptions.class,
          NettyShuffleEnvironmentOptions.class,
          RestOptions.class,
          RpcOptions.class,
          SecurityOptions.class,
          TaskManagerOptions.class,
          WebOptions.class);

  private OptionValidator() {}

  /// Throws if a job option has an invalid value. Opening a [Program] does this too.
  public static void validate(Configuration configuration) throws JobException {
    for (ConfigOption<?> option : listOptions(JOB_OPTIONS)) {
      try {
        var _ = configuration.getOptional(option);
      } catch (IllegalArgumentException e) {
        throw new JobException(RootCauseFormatter.formatRootCause(e), e);
      }
    }
    String backend = configuration.get(StateBackendOptions.STATE_BACKEND);
    if (!BACKEND_NAME.matcher(backend).matches()) {
      throw new JobException(
          ConfigurationErrors.format(
              StateBackendOptions.STATE_BACKEND.key(),
              backend,
              "expected hashmap, rocksdb, forst or the class name of a StateBackendFactory"));
    }
    validatePath(configuration, CheckpointingOptions.CHECKPOINTS_DIRECTORY);
    validatePath(configuration, CheckpointingOptions.SAVEPOINT_DIRECTORY);
  }

  /// A child JVM may run on a Flink that lacks these classes.
  private static Stream<Class<?>> findRocksDbOptions() {
    try {
      return Stream.of(
          RocksDBConfigurableOptions.class, RocksDBNativeMetricOptions.class, RocksDBOptions.class);
    } catch (NoClassDefFoundError _) {
      return Stream.empty();
    }
  }

  /// `key`, followed by the deprecated and fallback keys of the option that it names.
  static List<String> listKeys(String key) {
    var keys = new ArrayList<>(List.of(key));
    Stream.of(JOB_OPTIONS, PROCESS_OPTIONS)
        .flatMap(classes -> listOptions(classes).stream())
        .filter(option -> option.key().equals(key))
        .forEach(option -> option.fallbackKeys().forEach(fallback -> keys.add(fallback.getKey())));
    return keys;
  }

  private static void validatePath(Configuration configuration, ConfigOption<String> option)
      throws JobException {
    Optional<String> value = configuration.getOptional(option);
    try {
      var _ = value.map(Path::new);
    } catch (IllegalArgumentException e) {
      throw new JobException(
          ConfigurationErrors.format(option.key(), value.orElseThrow(), "expected a path or a URI"),
          e);
    }
  }

  private static List<ConfigOption<?>> listOptions(List<Class<?>> classes) {
    var options = new ArrayList<ConfigOption<?>>();
    for (Class<?> declaringClass : classes) {
      for (Field field : declaringClass.getFields()) {
        try {
          if (Modifier.isStatic(field.getModifiers())
              && field.get(null) instanceof ConfigOption<?> option) {
            options.add(option);
          }
        } catch (IllegalAccessException e) {
          throw new IllegalStateException(e);
        }
      }
    }
    return options;
  }
}
