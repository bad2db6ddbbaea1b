package io.stateward.savepoint.hadoop;

import io.stateward.flink.config.FileSystemSetup;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.util.ShutdownHookManager;

/// Loads Hadoop's configuration from, in increasing precedence: its defaults, its configuration
/// directory, `flink.hadoop.*` in Flink's configuration, and the caller's overrides.
record HadoopConfigurationLoader(FileSystemConfiguration sources) {
  private static final String FLINK_PREFIX = "flink.hadoop.";
  private static final List<String> HADOOP_PREFIXES =
      List.of("fs.", "dfs.", "ipc.", "hadoop.", "io.", "yarn.resourcemanager.");
  private static final List<String> S3_PREFIXES =
      List.of("s3.", "s3a.", "fs.s3.", "fs.s3a.", "presto.s3.");

  Configuration load() throws IOException {
    return applySources(new HdfsConfiguration());
  }

  Map<String, String> getFlinkSettings() throws IOException {
    // Hadoop's shutdown hook retains the context class loader of the thread that initializes it.
    // The class loader of a job's main thread would be closed before the hook runs.
    var _ = ShutdownHookManager.get();
    Map<String, String> settings = new TreeMap<>();
    for (Map.Entry<String, String> entry : applySources(new Configuration(false))) {
      settings.put(FLINK_PREFIX + entry.getKey(), entry.getValue());
    }
    // Tasks of a batch job open the snapshot with these settings, so they need the S3 endpoint.
    sources
        .overrides()
        .forEach((key, value) -> {
          if (S3_PREFIXES.stream().anyMatch(key::startsWith)) {
            settings.put(key, value);
          }
        });
    String plugins = sources.flink().getString(FileSystemSetup.PLUGINS_KEY, "");
    if (!plugins.isEmpty()) {
      settings.put(FileSystemSetup.PLUGINS_KEY, plugins);
    }
    return settings;
  }

  /// Returns Hadoop's configuration directory, in the lookup order of Flink's `config.sh`, or "".
  private String findConfigurationDirectory() {
    String home = sources.getEnvironmentVariable("HADOOP_HOME");
    return Stream.of(
            sources.getEnvironmentVariable("HADOOP_CONF_DIR"),
            sources.flink().getString("env.hadoop.conf.dir", ""),
            home.isEmpty() ? "" : home + "/etc/hadoop")
        .filter(directory -> !directory.isEmpty())
        .findFirst()
        .orElse("");
  }

  private Configuration applySources(Configuration configuration) throws IOException {
    for (String name : List.of("core-site.xml", "hdfs-site.xml", "yarn-site.xml")) {
      String yarnDirectory =
          name.startsWith("yarn") ? sources.getEnvironmentVariable("YARN_CONF_DIR") : "";
      String directory = yarnDirectory.isEmpty() ? findConfigurationDirectory() : yarnDirectory;
      File file = new File(directory, name);
      if (!directory.isEmpty() && file.isFile()) {
        configuration.addResource(new Path(file.toURI()));
        parseResource(configuration, file);
      }
    }
    // The defaults retry a refused connection for 10 s, and a timed-out connection for 15 min.
    setDefaultValue(configuration, "ipc.client.connect.max.retries", "2");
    setDefaultValue(configuration, "ipc.client.connect.max.retries.on.timeouts", "2");
    // Copying a snapshot can take longer than the lifetime of a Kerberos ticket.
    setDefaultValue(configuration, "hadoop.kerberos.keytab.login.autorenewal.enabled", "true");
    sources
        .flink()
        .toMap()
        .forEach((key, value) -> {
          if (key.startsWith(FLINK_PREFIX)) {
            configuration.set(key.substring(FLINK_PREFIX.length()), value);
          }
        });
    sources
        .overrides()
        .forEach((key, value) -> {
          if (HADOOP_PREFIXES.stream().anyMatch(key::startsWith)) {
            configuration.set(key, value);
          }
        });
    return configuration;
  }

  /// Forces the parsing of `file`, which Hadoop defers and whose failure is an unchecked exception.
  private static void parseResource(Configuration configuration, File file) throws IOException {
    try {
      configuration.size();
    } catch (RuntimeException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new IOException(file + " is not a Hadoop configuration: " + cause.getMessage(), e);
    }
  }

  private static void setDefaultValue(Configuration configuration, String key, String value) {
    String[] propertySources = configuration.getPropertySources(key);
    if (propertySources == null
        || propertySources[propertySources.length - 1].endsWith("-default.xml")) {
      configuration.set(key, value);
    }
  }
}
