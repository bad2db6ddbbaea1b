package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Tests the release archive, extracted into a read-only directory with a space in its name and
/// launched through a symbolic link, with no Maven on the `PATH`.
@Timeout(400)
class ArchiveIT {
  private static final String NAME = "stateward-" + System.getProperty("stateward.version");

  @TempDir static Path temp;
  private static Path installDirectory;
  private static Path link;
  private static List<String> initialListing;

  @RegisterExtension final CliExtension shell = new CliExtension();
  private LauncherProcess stateward;

  @BeforeAll
  static void extractArchive() throws Exception {
    Path parentDirectory = Files.createDirectory(temp.resolve("read only"));
    Path archive = JobTestUtils.ROOT.resolve("savepoint-cli/target/" + NAME + ".tar.gz");
    runBash("tar -xzf \"$1\" -C \"$2\" && chmod -R a-w \"$2\"", archive, parentDirectory);
    installDirectory = parentDirectory.resolve(NAME);
    link =
        Files.createSymbolicLink(
            temp.resolve("stateward"), installDirectory.resolve("bin/stateward"));
    runBash(
        "mkdir tools && for tool in bash cksum dirname ls mkdir mv readlink rm sed setsid; do"
            + " ! command -v $tool >/dev/null || ln -s \"$(command -v $tool)\" tools; done");
    initialListing = listInstalledFiles();
  }

  /// Compares file listings, because root can write to a read-only directory.
  @AfterAll
  static void assertInstallationUnchanged() throws Exception {
    List<String> finalListing = listInstalledFiles();
    runBash("chmod -R u+w \"$1\"", installDirectory.getParent());
    assertThat(finalListing).isEqualTo(initialListing);
  }

  @BeforeEach
  void createLauncher() {
    stateward =
        new LauncherProcess(link, temp, shell.environment())
            .withEnvironment(
                Map.of(
                    "PATH", temp.resolve("tools").toString(),
                    "JAVA_HOME", System.getProperty("java.home"),
                    "XDG_CACHE_HOME", temp.resolve("my cache").toString()));
  }

  @Test
  void runsDemo() {
    assertThat(stateward.run("demo").assertSuccess().out()).endsWith("Orders emitted again: 0.\n");
  }

  @Test
  void runsHdfsScenario() throws Exception {
    HdfsEndToEndScenario.run(stateward, "--target=local");
    shell.awaitClusterShutdown();
  }

  @Test
  void accessesS3WithBundledPlugin() throws Exception {
    Path sample = installDirectory.resolve("training/datastream");
    try (S3Server server = S3Server.start(temp.resolve("s3"))) {
      LauncherProcess configured = stateward.withEnvironment(server.createEnvironment(Map.of()));
      configured.run("copy", sample, S3Server.BUCKET_URI + "/copy").assertSuccess();
      configured.run("diff", "--rows", sample, S3Server.BUCKET_URI + "/copy").assertSuccess();
    }
    assertThat(installDirectory.resolve("licenses/flink-s3-fs-native/META-INF/NOTICE"))
        .content()
        .contains("AWS SDK for Java");
  }

  @Test
  void startsWithAndWithoutUserCache() throws IOException {
    Path sample = installDirectory.resolve("training/datastream");
    String first = stateward.run("inspect", sample).assertSuccess().out();

    CliResult cached =
        stateward
            .withEnvironment(Map.of("STATEWARD_OPTS", "-Xlog:class+load:file=classes.log"))
            .run("inspect", sample);
    CliResult uncached =
        stateward.withEnvironment(Map.of("XDG_CACHE_HOME", "/dev/null")).run("inspect", sample);

    assertThat(List.of(cached, uncached)).containsOnly(new CliResult(0, first, ""));
    assertThat(temp.resolve("classes.log"))
        .content()
        .contains("InspectCommand source: shared objects file");
  }

  @Test
  void createsJobCacheAndKeepsCachesOfThreeInstallations() throws IOException {
    Path caches = Files.createDirectories(temp.resolve("shared cache/stateward"));
    for (String name : List.of("1", "2", "3", "unrelated")) {
      Files.setLastModifiedTime(
          Files.createDirectory(caches.resolve(name)), FileTime.fromMillis(name.charAt(0) * 1000L));
    }
    LauncherProcess launcher =
        stateward.withEnvironment(Map.of("XDG_CACHE_HOME", caches.getParent().toString()));
    Path script = installDirectory.resolve("examples/dedup.sql");

    CliResult first = launcher.run("info", script).assertSuccess();
    CliResult second =
        launcher
            .withEnvironment(Map.of("STATEWARD_OPTS", "-Xlog:class+load:file=info.log"))
            .run("info", script);

    assertThat(first.err()).contains("Creating the startup cache");
    assertThat(second).isEqualTo(new CliResult(0, first.out(), ""));
    assertThat(temp.resolve("info.log")).content().contains("InfoCommand source: shared objects");
    assertThat(caches.toFile().list()).hasSize(4).contains("2", "3", "unrelated");
  }

  /// Kryo reads a `UUID` through its private fields.
  @Test
  void allowsKryoReflectionOnJdkClasses() {
    CliResult dump =
        stateward.run(
            "dump",
            SnapshotFixtures.KNOWN_TIMESTAMPS,
            "--state",
            "sessions",
            "-C",
            IsolatedJvm.FULL_CLASS_PATH);

    assertThat(dump.assertSuccess().out())
        .contains("\"value\":\"00000000-0000-0001-0000-000000000002\"");
  }

  @Test
  void reportsMissingJava() {
    stateward
        .withEnvironment(Map.of("JAVA_HOME", temp.toString()))
        .run("list")
        .assertError(3, "Java 25");
  }

  @Test
  void containsBackendExamplesAndManPages() {
    Stream.concat(
            Stream.of(
                "backend/stateward-backend.jar",
                "backend/stateward-backend-flink-1.20.jar",
                "examples/dedup.sql",
                "examples/ShowKey.java",
                "docs/commands.md",
                "LICENSE"),
            Subcommands.listNames().stream()
                .map(subcommand -> "share/man/man1/stateward-" + subcommand + ".1"))
        .forEach(file -> assertThat(installDirectory.resolve(file)).isNotEmptyFile());
    assertThat(installDirectory.resolve("examples/largest-keys.sh")).isExecutable();
  }

  @Test
  void completesSubcommandsAndFlags() throws Exception {
    String complete =
        """
        source "$1"; shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
        $(complete -p stateward | sed 's/.*-F \\([^ ]*\\).*/\\1/'); echo "${COMPREPLY[@]}"
        """;
    Path script = installDirectory.resolve("share/bash-completion/completions/stateward");

    assertThat(runBash(complete, script, "stateward", "insp")).isEqualTo("inspect\n");
    assertThat(runBash(complete, script, "stateward", "dump", "--li")).isEqualTo("--limit\n");
  }

  @Test
  void containsLicenseOfEveryJar() throws IOException {
    Path licenses = installDirectory.resolve("licenses");
    List<String> list = Files.readAllLines(licenses.resolve("THIRD-PARTY.txt"));
    String texts =
        Files.readString(licenses.resolve("MIT.txt"))
            + Files.readString(licenses.resolve("BSD-3-Clause.txt"));
    try (Stream<Path> jars = Files.walk(installDirectory.resolve("lib"))) {
      for (String jar :
          jars.filter(Files::isRegularFile)
              .map(file -> file.getFileName().toString())
              .filter(name -> !name.startsWith("stateward-"))
              .toList()) {
        List<String> lines =
            list.stream()
                .filter(
                    line -> jar.equals(line.replaceFirst(".*:([^:]+):([^: ]+) - .*", "$1-$2.jar")))
                .toList();
        assertThat(lines).as(jar).hasSize(1);
        String artifact = lines.getFirst().replaceFirst(".*:([^:]+):[^: ]+ - .*", "$1");
        assertThat(
                lines.getFirst().matches("\\s*(\\([^)]*\\) )*\\([^)]*Apache.*")
                    || Files.isDirectory(licenses.resolve(artifact))
                    || texts.contains(artifact))
            .as("src/assembly/licenses has the text for %s", lines.getFirst())
            .isTrue();
      }
    }
  }

  private static List<String> listInstalledFiles() throws IOException {
    try (Stream<Path> files = Files.walk(installDirectory)) {
      return files.sorted().map(file -> file + " " + file.toFile().lastModified()).toList();
    }
  }

  private static String runBash(String script, Object... args) throws Exception {
    Stream<String> bash = Stream.of("bash", "-c", script, "bash");
    var process =
        new ProcessBuilder(Stream.concat(bash, Stream.of(args).map(Object::toString)).toList());
    return IsolatedJvm.run(process.directory(temp.toFile()), temp).assertSuccess().out();
  }
}
