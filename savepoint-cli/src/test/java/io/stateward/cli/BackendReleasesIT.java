package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.backend.BackendJar;
import io.stateward.savepoint.ExternalProgramBuilder;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/// Runs the tests of the `runtime` module against the built backend jars, on each Flink release.
///
/// The tests are compiled for each release, and the backend is not. `-Dreleases.full=true` runs all
/// of them everywhere, and `-Dreleases=1.20,2.2` selects releases.
@ParameterizedClass(name = "Flink {0}")
@CsvSource({
  // The release, its patch release, that of its SQL libraries, and the default tests.
  "1.20, 1.20.5, 1.20.3, SUITES",
  "2.0, 2.0.2, 2.0.0, SMOKE",
  "2.1, 2.1.3, 2.1.1, SMOKE",
  "2.2, 2.2.1, 2.2.1, SUITES",
  "2.3, 2.3.0, 2.3.0, SMOKE"
})
@Timeout(1800)
class BackendReleasesIT {
  private static final Path RUNTIME = JobTestUtils.ROOT.resolve("runtime");

  /// It does not compile on Flink 1.20, which has no async state.
  private static final String ASYNC_STATE_TEST = "AsyncStateJobTest.java";

  /// The tests that do not apply to older releases, by the first release that they apply to.
  private static final Map<String, List<String>> TESTS_BY_FIRST_RELEASE =
      Map.of(
          "2.1",
          List.of(
              // The stored snapshots have a `_metadata` version that older releases cannot read.
              "restoresAllRows",
              // This needs Flink's RocksDB backend to migrate a state whose TTL was disabled.
              "rejectsRescaleOfPartiallyMigratedState"),
          "2.2",
          List.of(
              // Flink's older suites expect an error when a TTL is enabled or disabled. Stateward
              // migrates the state on every release, which TtlBehaviourTest checks.
              "testRestoreTtlAndRegisterNonTtlStateCompatFailure",
              "testStateMigrationAfterChangingTTLFromEnablingToDisabling",
              "testStateMigrationAfterChangingTTLFromDisablingToEnabling",
              // The older RocksDB backends, which this compares with, allow the reuse of keys.
              "operatorsMustCopyKeysForHeapTimers"));

  /// Regular expressions that select tests by `Class#method`.
  enum Selection {
    SMOKE(
        "BackendJobsTest#keepFirst.*",
        "RocksDbBackendParityTest#restoresHeapTimersAcrossBackends",
        "\\w+#testEnableStateLatencyTracking",
        "(AsyncStateJobTest|BackendMetricsTest)#.*"),
    SUITES(
        "\\w+(SuiteTest|TestBase)#.*",
        "JobParityTest#outputMatches.*",
        "RocksDbBackendParityTest#(snapshotsRestore|restores).*",
        "BackendJobsTest#keepFirst.*",
        "TtlBehaviourTest#supportsDisablingAndReenablingTtl",
        "(AsyncStateJob|EventTimeKeepFirst|TtlOverrides|Durations)Test#.*",
        "(BackendMetrics|RocksDbOptions)Test#.*"),
    ALL(".*");

    final String pattern;

    Selection(String... alternatives) {
      pattern = ".*\\.(" + String.join("|", alternatives) + ")";
    }
  }

  @TempDir static Path directory;
  private static String flinkClassPath;

  private final String release;
  private final Selection selection;
  private final BackendJar jar;

  BackendReleasesIT(String release, String unusedVersion, String unusedTable, Selection selection) {
    this.release = release;
    this.selection = Boolean.getBoolean("releases.full") ? Selection.ALL : selection;
    this.jar = BackendJar.findForRelease(release).orElseThrow();
  }

  @BeforeParameterizedClassInvocation
  static void resolveFlink(String release, String version, String tableVersion) throws Exception {
    assumeTrue(List.of(System.getProperty("releases", release).split(",", -1)).contains(release));
    flinkClassPath =
        ExternalProgramBuilder.resolveClassPath(
            "backend-tests",
            directory,
            "-Dflink.version=" + version,
            "-Dtable.version=" + tableVersion);
  }

  /// The adapter names newer APIs behind checks of the release. `setCurrentKeyAndKeyGroup` calls
  /// the method that it overrides, and a release that lacks that method never calls it.
  @Test
  void everyReferenceOutsideTheAdapterResolves() throws IOException {
    try (URLClassLoader classLoader = createClassLoader(jar);
        JarFile file = new JarFile(getJarPath(jar).toFile())) {
      List<String> classNames =
          file.stream()
              .map(ZipEntry::getName)
              .filter(name -> name.matches("io/stateward/.*\\.class"))
              .map(name -> name.replace(".class", ""))
              .filter(name -> !name.contains("/FlinkAdapter"))
              .toList();
      LinkageChecker checker = new LinkageChecker(classLoader);
      assertThat(classNames).contains("io/stateward/flink/KeepFirst");
      assertThat(classNames.stream().flatMap(name -> checker.findErrors(name).stream()))
          .filteredOn(error -> !error.matches(".* refers to .*\\.setCurrentKeyAndKeyGroup.*"))
          .isEmpty();
    }
  }

  @Test
  void wrongJarNamesExpectedJar() throws Exception {
    BackendJar wrongJar = jar == BackendJar.FLINK_2 ? BackendJar.FLINK_1_20 : BackendJar.FLINK_2;
    String expected = "this is Flink %s. Replace it with %s".formatted(release, jar.getFileName());
    byte[] serializedBackend =
        InstantiationUtil.serializeObject(
            new StatewardBackendFactory()
                .createFromConfig(new Configuration(), getClass().getClassLoader()));
    try (URLClassLoader classLoader = createClassLoader(wrongJar)) {
      Class<?> factory = classLoader.loadClass(StatewardBackendFactory.class.getName());
      Class<?> configType = classLoader.loadClass(ReadableConfig.class.getName());
      Object config =
          classLoader.loadClass(Configuration.class.getName()).getConstructor().newInstance();
      assertThatThrownBy(() ->
              factory
                  .getMethod("createFromConfig", configType, ClassLoader.class)
                  .invoke(factory.getConstructor().newInstance(), config, classLoader))
          .rootCause()
          .hasMessageContaining(expected);
      assertThatThrownBy(() -> InstantiationUtil.deserializeObject(serializedBackend, classLoader))
          .hasMessageContaining(expected);
    }
  }

  @Test
  void passesRuntimeTests() throws Exception {
    String classPath =
        ExternalProgramBuilder.compile(
            String.join(
                File.pathSeparator,
                getJarPath(jar).toString(),
                RUNTIME.resolve("src/test/resources").toString(),
                flinkClassPath),
            directory,
            "25",
            copyTestSources());
    String report =
        ExternalProgramBuilder.runProcess(
            ExternalProgramBuilder.createJavaCommand(
                classPath,
                directory,
                "-Xmx2g",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Djava.io.tmpdir=" + directory,
                "-Dstateward.root=" + JobTestUtils.ROOT,
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
                "-Djunit.jupiter.execution.timeout.default=5m",
                "org.junit.platform.console.ConsoleLauncher",
                "execute",
                "--select-package=io.stateward.flink",
                "--include-methodname=" + selection.pattern,
                "--exclude-methodname=" + getExclusionPattern(),
                "--fail-if-no-tests",
                "--disable-ansi-colors",
                "--details=summary"),
            directory,
            Duration.ofMinutes(25));
    System.out.printf("Flink %s, %s:%n%s", release, selection, report);
  }

  private String getExclusionPattern() {
    return TESTS_BY_FIRST_RELEASE.entrySet().stream()
        .filter(tests -> release.compareTo(tests.getKey()) < 0)
        .flatMap(tests -> tests.getValue().stream())
        .collect(Collectors.joining("|", ".*#(", ")"));
  }

  /// For Flink 1.20, the copies import the two packages that 2.0 renamed by their old names.
  private List<String> copyTestSources() throws IOException {
    Path copies = Files.createTempDirectory(directory, "sources");
    List<String> paths = new ArrayList<>();
    try (Stream<Path> files = Files.walk(RUNTIME.resolve("src/test/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String name = file.getFileName().toString();
        String source = Files.readString(file);
        if (jar == BackendJar.FLINK_1_20) {
          if (name.equals(ASYNC_STATE_TEST)) {
            continue;
          }
          source =
              source
                  .replace(
                      "org.apache.flink.state.rocksdb.",
                      "org.apache.flink.contrib.streaming.state.")
                  .replace(".functions.source.legacy.", ".functions.source.");
        }
        paths.add(Files.writeString(copies.resolve(name), source).toString());
      }
    }
    return paths;
  }

  private static Path getJarPath(BackendJar jar) {
    return RUNTIME.resolve("target").resolve(jar.getFileName());
  }

  private static URLClassLoader createClassLoader(BackendJar jar) throws IOException {
    List<URL> urls = new ArrayList<>(List.of(getJarPath(jar).toUri().toURL()));
    for (String entry : flinkClassPath.split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }
}
