package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Utilities for the tests of the job commands.
final class JobTestUtils {
  static final Path ROOT = Path.of(System.getProperty("stateward.root"));

  private JobTestUtils() {}

  static Path getExamplePath(String name) {
    return ROOT.resolve("testdata/target/examples").resolve(name);
  }

  /// Builds a jar in `directory` from `main` and the other classes of its package.
  static Path buildJar(Class<?> main, Path directory) throws IOException {
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, main.getName());
    String packagePath = main.getPackageName().replace('.', '/') + "/";
    Path jar = directory.resolve(main.getSimpleName() + ".jar");
    try (var out = new JarOutputStream(Files.newOutputStream(jar), manifest);
        Stream<Path> files =
            Files.list(ROOT.resolve("savepoint-cli/target/test-classes/" + packagePath))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        out.putNextEntry(new JarEntry(packagePath + file.getFileName()));
        Files.copy(file, out);
      }
    }
    return jar;
  }

  static String parseJobId(CliResult run) {
    return findFirstGroup(
        "(?m)^Job has been submitted with JobID (\\p{XDigit}{32})$", run.assertSuccess().out());
  }

  static String parseSavepointPath(CliResult result) {
    return findFirstGroup("(?m)^Savepoint completed\\. Path: (.+)$", result.assertSuccess().out());
  }

  static String findFirstGroup(String regex, String text) {
    var match = Pattern.compile(regex).matcher(text);
    assertThat(match.find()).as("%s in:%n%s", regex, text).isTrue();
    return match.group(1);
  }

  /// Polls `condition` every 50 ms, and fails after a timeout of 2 minutes.
  static void waitUntil(String description, Callable<Boolean> condition) throws Exception {
    Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
    while (!condition.call()) {
      assertThat(Instant.now()).as("waiting for " + description).isBefore(deadline);
      Thread.sleep(50);
    }
  }

  /// Returns the cluster processes whose command line contains `runDirectory`, registered or not.
  static List<ProcessHandle> listClusterProcesses(Path runDirectory) throws IOException {
    try (Stream<ProcessHandle> processes = ProcessHandle.allProcesses()) {
      return processes
          .filter(process -> readCommandLine(process).contains(runDirectory + "\0"))
          .toList();
    }
  }

  /// Reads `/proc`, because `ProcessHandle.Info` truncates the command line at 4 KiB, within the
  /// class path.
  private static String readCommandLine(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"));
    } catch (IOException _) {
      return "";
    }
  }
}
