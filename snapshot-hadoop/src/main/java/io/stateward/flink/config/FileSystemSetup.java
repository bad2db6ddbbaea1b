package io.stateward.flink.config;

import io.stateward.flink.plugin.FileSystemPlugins;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.runtime.security.SecurityConfiguration;
import org.apache.flink.runtime.security.modules.HadoopModuleFactory;
import org.apache.flink.runtime.security.modules.SecurityModule;

/// Performs the process-wide setup of Flink's file systems: plugin loading and the Kerberos login.
public final class FileSystemSetup {
  /// The configuration key of the plugins directory, which passes it to Flink in another process.
  public static final String PLUGINS_KEY = "stateward.plugins.dir";

  private static final String KRB5_PROPERTY = "java.security.krb5.conf";

  private FileSystemSetup() {}

  /// Returns the plugins directory from [#PLUGINS_KEY], `FLINK_PLUGINS_DIR`, `FLINK_HOME` or
  /// `stateward.home`, in that order. Unlike Flink, it never defaults to the working directory.
  public static Optional<String> findPluginsDirectory(
      Configuration configuration, Map<String, String> environment) {
    return toNonBlank(configuration.getString(PLUGINS_KEY, ""))
        .or(() -> toNonBlank(environment.getOrDefault("FLINK_PLUGINS_DIR", "")))
        .or(() -> findPluginsUnder(environment.getOrDefault("FLINK_HOME", "")))
        .or(() -> findPluginsUnder(System.getProperty("stateward.home", "")))
        .map(directory -> Path.of(directory).toAbsolutePath().toString());
  }

  /// Loads the plugins in the directory [#PLUGINS_KEY], and the bundled plugins.
  public static FileSystemPlugins loadPlugins(Configuration configuration)
      throws ConfigurationException {
    String directory = configuration.getString(PLUGINS_KEY, "");
    String bundledDirectory =
        toNonBlank(System.getProperty("stateward.home", ""))
            .map(home -> Path.of(home, "bundled-plugins").toString())
            .orElse("");
    try {
      return new FileSystemPlugins(directory, bundledDirectory, configuration);
    } catch (IOException | RuntimeException e) {
      throw new ConfigurationException("cannot load the plugins in " + directory, e);
    }
  }

  /// Sets `java.security.krb5.conf` from `configuration` or `KRB5_CONFIG`, unless it is already
  /// set.
  public static void applyKerberosConfiguration(
      Configuration configuration, Map<String, String> environment) {
    if (System.getProperty(KRB5_PROPERTY) == null) {
      configuration
          .getOptional(SecurityOptions.KERBEROS_KRB5_PATH)
          .or(() -> toNonBlank(environment.getOrDefault("KRB5_CONFIG", "")))
          .ifPresent(file -> System.setProperty(KRB5_PROPERTY, file));
    }
  }

  static void initializeFileSystems(Configuration configuration) throws ConfigurationException {
    String authentication =
        configuration.getString("flink.hadoop.hadoop.security.authentication", "");
    if (authentication.strip().equalsIgnoreCase("kerberos")) {
      logInToKerberos(configuration);
    }
    try {
      FileSystem.initialize(configuration, loadPlugins(configuration));
    } catch (RuntimeException e) {
      throw new ConfigurationException("invalid file system configuration", e);
    }
  }

  private static void logInToKerberos(Configuration configuration) throws ConfigurationException {
    applyKerberosConfiguration(configuration, System.getenv());
    try {
      SecurityModule hadoopModule =
          new HadoopModuleFactory().createModule(new SecurityConfiguration(configuration));
      if (hadoopModule != null) {
        hadoopModule.install();
      }
    } catch (SecurityModule.SecurityInstallException | RuntimeException e) {
      throw new ConfigurationException("the Kerberos login failed", e);
    }
  }

  private static Optional<String> findPluginsUnder(String home) {
    return toNonBlank(home)
        .map(directory -> Path.of(directory, "plugins"))
        .filter(Files::isDirectory)
        .map(Path::toString);
  }

  private static Optional<String> toNonBlank(String value) {
    return Optional.of(value).filter(text -> !text.isBlank());
  }
}
