package io.stateward.yarn;

import io.stateward.common.ModuleAccess;
import io.stateward.flink.job.JobException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.yarn.configuration.YarnConfigOptions;

/// Supplies the defaults that a Flink distribution would provide for a new YARN application.
public final class YarnConfigurationDefaults {
  private static final String JVM_OPTIONS =
      "--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow"
          + " -Dorg.slf4j.simpleLogger.defaultLogLevel=info "
          + String.join(" ", ModuleAccess.readJvmOptions());

  private YarnConfigurationDefaults() {}

  /// Returns a copy of `configuration` with default memory sizes and JVM options. [#addLibraries]
  /// adds the jars.
  public static Configuration applyDefaults(Configuration configuration) {
    var settings = new Configuration(configuration);
    setDefaultMemory(
        settings,
        1600,
        JobManagerOptions.TOTAL_PROCESS_MEMORY,
        JobManagerOptions.TOTAL_FLINK_MEMORY,
        JobManagerOptions.JVM_HEAP_MEMORY);
    setDefaultMemory(
        settings,
        1728,
        TaskManagerOptions.TOTAL_PROCESS_MEMORY,
        TaskManagerOptions.TOTAL_FLINK_MEMORY,
        TaskManagerOptions.TASK_HEAP_MEMORY);
    settings.set(
        CoreOptions.FLINK_DEFAULT_JVM_OPTIONS,
        (JVM_OPTIONS + " " + settings.get(CoreOptions.FLINK_DEFAULT_JVM_OPTIONS, "")).strip());
    // The default config.yaml binds the REST endpoint to localhost, which blocks remote
    // connections.
    if (settings.get(RestOptions.BIND_ADDRESS, "").equals("localhost")) {
      settings.removeConfig(RestOptions.BIND_ADDRESS);
    }
    preferCurrentJava(settings);
    return settings;
  }

  /// Adds this JVM's jars to `yarn.ship-files`, unless `yarn.provided.lib.dirs` is set.
  static void addLibraries(Configuration settings) throws JobException {
    List<Path> libraries =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toAbsolutePath())
            // DuckDB is large, and only queries use it.
            .filter(jar -> Files.isRegularFile(jar) && !isArtifact(jar, "duckdb"))
            .toList();
    // Flink requires a distribution jar, but accepts any jar as that.
    String distribution =
        libraries.stream()
            .filter(jar -> isArtifact(jar, "flink-yarn"))
            .findFirst()
            .orElseThrow(() -> new JobException("flink-yarn is not on the class path"))
            .toString();
    if (!settings.contains(YarnConfigOptions.FLINK_DIST_JAR)) {
      settings.set(YarnConfigOptions.FLINK_DIST_JAR, "file:" + distribution);
      libraries = libraries.stream().filter(jar -> !isArtifact(jar, "flink-yarn")).toList();
    }
    if (!settings.contains(YarnConfigOptions.PROVIDED_LIB_DIRS)) {
      List<String> shipped = new ArrayList<>(settings.get(YarnConfigOptions.SHIP_FILES, List.of()));
      libraries.forEach(jar -> shipped.add(jar.toString()));
      settings.set(YarnConfigOptions.SHIP_FILES, shipped);
    }
  }

  /// Starts containers with this JVM's `java` path if it exists on the node, because a node's
  /// default Java is usually too old for these classes.
  private static void preferCurrentJava(Configuration settings) {
    var template = YarnConfigOptions.YARN_CONTAINER_START_COMMAND_TEMPLATE;
    String java = System.getProperty("java.home") + "/bin/java";
    if (!settings.contains(CoreOptions.FLINK_JAVA_HOME)
        && !settings.contains(template)
        && settings.keySet().stream().noneMatch(key -> key.endsWith(".env.JAVA_HOME"))
        && java.matches("[\\w/.+-]+")) {
      String javaCommand = "$(command -v " + java + " || echo %java%)";
      settings.set(template, template.defaultValue().replace("%java%", javaCommand));
    }
  }

  private static void setDefaultMemory(
      Configuration settings,
      int megabytes,
      ConfigOption<MemorySize> process,
      ConfigOption<MemorySize> flink,
      ConfigOption<MemorySize> heap) {
    if (Stream.of(process, flink, heap).noneMatch(settings::contains)) {
      settings.setString(process.key(), megabytes + "m");
    }
  }

  private static boolean isArtifact(Path jar, String artifact) {
    return String.valueOf(jar.getFileName()).startsWith(artifact);
  }
}
