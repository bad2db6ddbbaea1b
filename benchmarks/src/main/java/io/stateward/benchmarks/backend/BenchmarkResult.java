package io.stateward.benchmarks.backend;

import io.stateward.common.ModuleAccess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/// The metrics that one benchmark run in a child JVM printed, by name.
record BenchmarkResult(Map<String, String> values) {
  private static final Duration RUN_TIMEOUT = Duration.ofMinutes(20);

  /// Runs `mainClass` in a child JVM, with a new temporary directory as its first argument.
  static BenchmarkResult measure(
      Class<?> mainClass, BenchmarkedBackend backend, Object... arguments) {
    return measure(List.of(), mainClass, backend, arguments);
  }

  /// As the other overload, with `overridingJars` before this JVM's class path.
  static BenchmarkResult measure(
      List<Path> overridingJars,
      Class<?> mainClass,
      BenchmarkedBackend backend,
      Object... arguments) {
    String classPath =
        Stream.concat(
                overridingJars.stream().map(Path::toString),
                Stream.of(System.getProperty("java.class.path")))
            .collect(Collectors.joining(File.pathSeparator));
    try {
      Path directory = Files.createTempDirectory("stateward-benchmark");
      try {
        return runChildJvm(directory, classPath, mainClass, backend, arguments);
      } finally {
        FileUtils.deleteDirectory(directory.toFile());
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static BenchmarkResult runChildJvm(
      Path directory,
      String classPath,
      Class<?> mainClass,
      BenchmarkedBackend backend,
      Object... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms1g",
                backend == BenchmarkedBackend.HEAP ? "-Xmx8g" : "-Xmx1g",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                classPath,
                mainClass.getName(),
                directory.toString(),
                backend.name()));
    command.addAll(1, ModuleAccess.readJvmOptions());
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    Path output = directory.resolve("metrics");
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(output.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      if (!process.waitFor(RUN_TIMEOUT) || process.exitValue() != 0) {
        throw new IllegalStateException(
            "benchmark of " + backend + " failed or timed out, arguments: " + List.of(arguments));
      }
    } finally {
      process.destroyForcibly().waitFor();
    }
    Map<String, String> values = new LinkedHashMap<>();
    for (String line : Files.readAllLines(output)) {
      String[] parts = line.split(" ", 2);
      values.put(parts[0], parts[1]);
    }
    return new BenchmarkResult(values);
  }

  double getMetric(String name) {
    return Double.parseDouble(Objects.requireNonNull(values.get(name), name));
  }
}
