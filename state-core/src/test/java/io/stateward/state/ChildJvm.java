package io.stateward.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/// The result of a program that ran in its own JVM.
///
/// @param output standard output and standard error
public record ChildJvm(int exitStatus, String output) {
  /// Runs `mainClass` with a heap of 96 MiB. Its first argument is a database directory.
  public static ChildJvm runProgram(Class<?> mainClass, Path directory, String... arguments)
      throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx96m",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                System.getProperty("java.class.path"),
                mainClass.getName(),
                directory.resolve("db").toString()));
    command.addAll(List.of(arguments));
    Path output = directory.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(process.waitFor(Duration.ofMinutes(2))).as("the JVM has exited").isTrue();
      return new ChildJvm(process.exitValue(), Files.readString(output));
    } finally {
      process.destroyForcibly();
    }
  }
}
