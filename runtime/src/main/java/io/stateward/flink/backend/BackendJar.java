package io.stateward.flink.backend;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.FlinkVersion;
import org.apache.flink.configuration.IllegalConfigurationException;

/// The jars of the backend, and the Flink releases on which each runs.
///
/// Both hold the same classes. For Flink 1.20, the build relocates their references to Flink's
/// RocksDB backend, whose package was renamed in 2.0.
public enum BackendJar {
  FLINK_1_20("stateward-backend-flink-1.20.jar", "1.20"),
  FLINK_2("stateward-backend.jar", "2.0", "2.1", "2.2", "2.3");

  /// The build relocates this constant too, so it identifies the jar that this class came from.
  private static final String ROCKSDB_BACKEND_CLASS =
      "org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend";

  private final String fileName;

  @SuppressWarnings("ImmutableEnumChecker") // List.of returns an immutable list.
  private final List<String> releases;

  BackendJar(String fileName, String... releases) {
    this.fileName = fileName;
    this.releases = List.of(releases);
  }

  public String getFileName() {
    return fileName;
  }

  /// Returns the jar for `release`, a major and minor version such as `1.20`.
  public static Optional<BackendJar> findForRelease(String release) {
    return Stream.of(values()).filter(jar -> jar.releases.contains(release)).findFirst();
  }

  /// Returns the error message for a `release` on which no jar runs.
  public static String formatUnsupportedRelease(String release) {
    return "Stateward's backend does not run on Flink %s. %s, and %s. Set state.backend.type to rocksdb, which reads the same snapshots."
        .formatted(release, FLINK_2.describeReleases(), FLINK_1_20.describeReleases());
  }

  /// Throws unless the loaded classes are those for this process's Flink.
  static void checkLoadedJar() {
    BackendJar loaded = ROCKSDB_BACKEND_CLASS.contains(".contrib.") ? FLINK_1_20 : FLINK_2;
    loaded.checkRelease(FlinkVersion.current().toString());
  }

  void checkRelease(String release) {
    BackendJar expected =
        findForRelease(release)
            .orElseThrow(
                () -> new IllegalConfigurationException(formatUnsupportedRelease(release)));
    if (expected != this) {
      throw new IllegalConfigurationException(
          "%s, and this is Flink %s. Replace it with %s in lib/ on every node."
              .formatted(describeReleases(), release, expected.fileName));
    }
  }

  private String describeReleases() {
    return fileName
        + " is for Flink "
        + releases.getFirst()
        + (releases.size() == 1 ? "" : " to " + releases.getLast());
  }
}
