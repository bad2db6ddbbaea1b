package io.stateward.savepoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.common.ModuleAccess;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/// Programs whose jars cannot share a class path with the tests. Each is a pom in
/// `testdata/src/programs`.
public final class ExternalProgramBuilder {
  public static final Path DIRECTORY =
      Path.of(System.getProperty("stateward.root"), "testdata/src/programs");

  private ExternalProgramBuilder() {}

  /// Returns the class path of the pom `name`, resolved with the additional `mavenOptions`.
  public static String resolveClassPath(String name, Path directory, String... mavenOptions)
      throws Exception {
    Path file = directory.resolve(name + ".classpath");
    var maven =
        new ProcessBuilder(
            "mvn",
            "-q",
            "-B",
            "-f",
            DIRECTORY.resolve(name).resolve("pom.xml").toString(),
            "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
            "-Dmdep.outputFile=" + file);
    maven.command().addAll(List.of(mavenOptions));
    runProcess(maven, directory);
    return Files.readString(file);
  }

  /// Compiles `sources` against `classPath`, and returns that class path with their classes.
  public static String compile(
      String classPath, Path directory, String release, List<String> sources) throws IOException {
    Path classes = Files.createTempDirectory(directory, "classes");
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none", "--release", release, "-d", classes.toString(), "-cp", classPath));
    arguments.addAll(sources);
    var errors = new ByteArrayOutputStream();
    int exitCode =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(String[]::new));
    assertThat(exitCode).as(errors.toString(UTF_8)).isZero();
    return classes + File.pathSeparator + classPath;
  }

  /// Returns the source file of `testClass`, in the module under whose `target` it was compiled.
  static String getSourcePath(Class<?> testClass) {
    URL classes = testClass.getProtectionDomain().getCodeSource().getLocation();
    Path module = Path.of(URI.create(classes.toString())).getParent().getParent();
    return module
        .resolve("src/test/java/" + testClass.getName().replace('.', '/') + ".java")
        .toString();
  }

  public static ProcessBuilder createJavaCommand(
      String classPath, Path directory, Object... arguments) {
    Stream<String> jvm =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            classPath);
    return new ProcessBuilder(
            Stream.of(
                    jvm,
                    ModuleAccess.readJvmOptions().stream(),
                    Stream.of(arguments).map(Object::toString))
                .flatMap(group -> group)
                .toList())
        .directory(directory.toFile());
  }

  /// Runs `command`, and asserts that it exits with code 0 within 3 minutes.
  public static void runProcess(ProcessBuilder command, Path directory) throws Exception {
    var _ = runProcess(command, directory, Duration.ofMinutes(3));
  }

  /// Runs `command`, asserts that it exits with code 0 within `timeout`, and returns its output.
  public static String runProcess(ProcessBuilder command, Path directory, Duration timeout)
      throws Exception {
    Path log = Files.createTempFile(directory, "process", ".log");
    Process process = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertThat(process.waitFor(timeout) && process.exitValue() == 0)
          .as(() -> org.assertj.core.util.Files.contentOf(log.toFile(), UTF_8))
          .isTrue();
      return new String(Files.readAllBytes(log), UTF_8);
    } finally {
      process.destroyForcibly();
    }
  }
}
