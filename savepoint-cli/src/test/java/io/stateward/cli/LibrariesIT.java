package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.Hdfs;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// A separate Maven project uses the artifacts of `mvn install`. They are installed into a
/// temporary repository that falls back to the user's.
class LibrariesIT {
  private static final String VERSION = System.getProperty("stateward.version");
  private static final Path CONSUMER = JobTestUtils.ROOT.resolve("savepoint-cli/src/test/consumer");
  private static final Path SNAPSHOT =
      JobTestUtils.ROOT.resolve("savepoint-cli/src/main/training/datastream");

  @TempDir static Path installation;
  @TempDir Path directory;

  @BeforeAll
  @Timeout(600)
  static void installArtifacts() throws Exception {
    Path clone = Checkout.cloneInto(installation.resolve("clone"));
    runMaven(clone, "install", "-Dmaven.test.skip", "-P-archive", "-pl", "savepoint-cli", "-am");
  }

  @ParameterizedTest
  @CsvSource({
    "stateward-state-core, io/stateward/state/typed/StateStore",
    "stateward-snapshot, io/stateward/savepoint/Snapshot",
    "stateward-snapshot-sql, io/stateward/savepoint/sql/StateDatabase",
    "stateward-runtime, io/stateward/flink/KeepFirst",
    "stateward-client, io/stateward/flink/upgrade/UpgradeOperation"
  })
  void installsSourcesAndJavadoc(String artifact, String className) throws Exception {
    Path jar =
        installation.resolve(
            "repository/io/stateward/%1$s/%2$s/%1$s-%2$s".formatted(artifact, VERSION));

    try (var sources = new ZipFile(jar + "-sources.jar");
        var javadoc = new ZipFile(jar + "-javadoc.jar")) {
      assertThat(sources.getEntry(className + ".java")).isNotNull();
      assertThat(javadoc.getEntry(className + ".html")).isNotNull();
    }
  }

  @Test
  void snapshotAloneReadsRewritesAndDumpsLocalFiles() throws Exception {
    String classPath = resolveClassPath("local");
    List<File> jars = Stream.of(classPath.split(File.pathSeparator)).map(File::new).toList();

    assertThat(jars.stream().mapToLong(File::length).sum()).isLessThan(40_000_000);
    assertThat(jars).noneMatch(jar -> jar.getName().matches(".*(hadoop|duckdb|rocksdb|flink).*"));
    assertDumpsAndRewrites(classPath, SNAPSHOT, directory.resolve("output"));
  }

  @Test
  void missingProviderErrorNamesItsArtifact() throws Exception {
    String classPath = resolveClassPath("local");

    assertThat(runProgram(classPath, "DumpAndRewrite", "hdfs:///in", "output", "rows.csv").err())
        .contains("stateward-snapshot-hadoop");
    assertThat(runProgram(classPath, "DumpAndRewrite", SNAPSHOT, "output", "rows.parquet").err())
        .contains("stateward-snapshot-sql");
  }

  @Test
  void snapshotHadoopAddsHdfsToTheSameProgram() throws Exception {
    Hdfs hdfs = Hdfs.getShared();

    assertDumpsAndRewrites(
        resolveClassPath("hadoop"), hdfs.upload(SNAPSHOT), hdfs.createDirectory() + "/output");
  }

  @Test
  void snapshotSqlAddsParquetToTheSameProgram() throws Exception {
    runProgram(resolveClassPath("sql"), "DumpAndRewrite", SNAPSHOT, "output", "rows.parquet")
        .assertSuccess();

    assertThat(directory.resolve("rows.parquet")).binaryContent().startsWith('P', 'A', 'R', '1');
  }

  @Test
  void stateCoreNeedsNoExclusionBesideSnapshot() throws Exception {
    assertThat(
            runProgram(resolveClassPath("store"), "CopyKeys", SNAPSHOT, "store")
                .assertSuccess()
                .out())
        .contains("order-1: Optional[true], nothing: Optional.empty");
  }

  @Test
  void commandArtifactBringsAllLibraries() throws Exception {
    String classPath = resolveClassPath("all");

    assertThat(classPath).contains("stateward-snapshot-sql", "stateward-snapshot-hadoop");
    assertThat(runProgram(classPath, "CopyKeys", SNAPSHOT, "store").assertSuccess().out())
        .contains("order-1: Optional[true], nothing: Optional.empty");
  }

  private void assertDumpsAndRewrites(String classPath, Object input, Object output)
      throws Exception {
    CliResult run =
        runProgram(classPath, "DumpAndRewrite", input, output, "rows.csv").assertSuccess();

    assertThat(run.out()).isEqualTo("order-1 before: 1\n");
    assertThat(Files.readAllLines(directory.resolve("rows.csv")))
        .anyMatch(line -> line.contains(",order-2,"))
        .noneMatch(line -> line.contains(",order-1,"));
  }

  private CliResult runProgram(String classPath, String program, Object... args) throws Exception {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", classPath));
    command.add(CONSUMER.resolve(program + ".java").toString());
    Stream.of(args).map(Object::toString).forEach(command::add);
    var process = new ProcessBuilder(command).directory(directory.toFile());
    Map<String, String> hadoopVariables = Hdfs.getShared().getEnvironment();
    process.environment().putAll(hadoopVariables);
    return IsolatedJvm.run(process, directory);
  }

  /// The runtime class path of the consumer project under the Maven profile `profile`.
  private String resolveClassPath(String profile) throws Exception {
    Path file = directory.resolve("classpath");
    runMaven(
        CONSUMER,
        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
        "-P" + profile,
        "-Dstateward.version=" + VERSION,
        "-Dmdep.outputFile=" + file);
    return Files.readString(file);
  }

  private static void runMaven(Path project, String... args) throws Exception {
    var command = new ArrayList<>(List.of("mvn", "-B", "-q", "--ignore-transitive-repositories"));
    command.add("-Dmaven.repo.local=" + installation.resolve("repository"));
    command.add("-Dmaven.repo.local.tail=" + System.getProperty("stateward.repository"));
    command.addAll(List.of(args));
    IsolatedJvm.run(new ProcessBuilder(command).directory(project.toFile()), installation)
        .assertSuccess();
  }
}
