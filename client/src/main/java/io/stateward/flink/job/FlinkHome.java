package io.stateward.flink.job;

import com.dynatrace.hash4j.hashing.Hashing;
import io.airlift.compress.v3.Decompressor;
import io.stateward.common.OperatorSelector;
import io.stateward.flink.KeepFirst;
import io.stateward.flink.backend.BackendJar;
import io.stateward.flink.config.FlinkInstallation;
import io.stateward.sst.SstFileReader;
import io.stateward.state.Ttl;
import io.stateward.temporary.TemporaryDirectory;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.FlinkVersion;

/// The Flink installation in `FLINK_HOME`, if its release differs from this process's.
///
/// @param release the major and minor version, such as `1.20`
/// @param classPath its libraries, and `HADOOP_CLASSPATH`
public record FlinkHome(String release, List<String> classPath) {
  /// One class of each jar that a child process loads, for itself or for the job, and that Flink's
  /// distribution lacks.
  private static final List<Class<?>> CHILD_JAR_CLASSES =
      List.of(
          FlinkHome.class,
          FlinkInstallation.class,
          KeepFirst.class,
          OperatorSelector.class,
          SstFileReader.class,
          TemporaryDirectory.class,
          Ttl.class,
          Decompressor.class,
          Hashing.class);

  /// This process's release, such as `2.3`.
  public static String getBundledRelease() {
    return FlinkVersion.current().toString();
  }

  /// Whether this process runs on Flink 1.x, as a child JVM may.
  static boolean isFlink1Process() {
    return FlinkInstallation.isFlink1(getBundledRelease());
  }

  /// Inspects `FLINK_HOME/lib`, and returns the installation if its release differs from
  /// [#getBundledRelease].
  public static Optional<FlinkHome> findDifferentRelease(Map<String, String> environment)
      throws IOException {
    return FlinkInstallation.find(environment)
        .filter(installation -> !installation.release().equals(getBundledRelease()))
        .map(installation ->
            new FlinkHome(
                installation.release(),
                Stream.concat(
                        installation.jars().stream().map(Path::toString),
                        Stream.ofNullable(environment.get("HADOOP_CLASSPATH")))
                    .filter(entry -> !entry.isBlank())
                    .toList()));
  }

  /// Whether the libraries include the SQL planner.
  public boolean hasSqlPlanner() {
    return classPath.stream()
        .anyMatch(entry -> new File(entry).getName().startsWith("flink-table-planner"));
  }

  boolean isFlink1() {
    return FlinkInstallation.isFlink1(release);
  }

  /// The class path of a process that runs Stateward's code with this installation's libraries. It
  /// starts with this Stateward's backend jar, since one in `lib/` may be of another version.
  public String buildJavaClassPath() {
    return Stream.of(
            findBundledBackendJar().stream(),
            classPath.stream(),
            CHILD_JAR_CLASSES.stream().map(FlinkHome::locateClass))
        .flatMap(entries -> entries)
        .distinct()
        .collect(Collectors.joining(File.pathSeparator));
  }

  /// Returns the backend jar for this release under the system property `stateward.home`.
  private Optional<String> findBundledBackendJar() {
    String home = System.getProperty("stateward.home", "");
    return BackendJar.findForRelease(release)
        .map(jar -> Path.of(home, "backend", jar.getFileName()).toAbsolutePath())
        .filter(file -> !home.isBlank() && Files.isRegularFile(file))
        .map(Path::toString);
  }

  /// The jar or directory that `type` was loaded from.
  public static String locateClass(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException("cannot locate the code source of " + type, e);
    }
  }
}
