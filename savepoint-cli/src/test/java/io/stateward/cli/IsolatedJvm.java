package io.stateward.cli;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Runs a child JVM whose class path excludes the test jobs and their exclusive dependencies.
final class IsolatedJvm {
  static final String FULL_CLASS_PATH = System.getProperty("java.class.path");

  static final String CLASS_PATH =
      Stream.of(FULL_CLASS_PATH.split(File.pathSeparator))
          .filter(
              entry -> !entry.matches(".*/(testdata/target/|stateward-testdata|test-classes).*"))
          .filter(entry -> !entry.matches(".*/[^/]*(scala|kafka|flink-avro)[^/]*\\.jar"))
          .collect(Collectors.joining(File.pathSeparator));

  private IsolatedJvm() {}

  /// Returns the `java` command line with the common JVM options, followed by `args`.
  static List<String> buildJavaCommand(Object... args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(
        List.of("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"));
    command.addAll(List.of("-cp", CLASS_PATH));
    Stream.of(args).map(Object::toString).forEach(command::add);
    return command;
  }

  /// Runs `process` until it exits, with its output redirected to files in `directory`.
  static CliResult run(ProcessBuilder process, Path directory)
      throws IOException, InterruptedException {
    Path out = Files.createTempFile(directory, "out", "");
    Path err = Files.createTempFile(directory, "err", "");
    int exitCode =
        process.redirectOutput(out.toFile()).redirectError(err.toFile()).start().waitFor();
    return new CliResult(exitCode, Files.readString(out), Files.readString(err));
  }

  static CliResult run(Path directory, Object... javaArgs)
      throws IOException, InterruptedException {
    return run(new ProcessBuilder(buildJavaCommand(javaArgs)), directory);
  }
}
