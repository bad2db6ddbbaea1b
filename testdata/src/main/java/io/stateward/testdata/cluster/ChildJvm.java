package io.stateward.testdata.cluster;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/// Starts a main class in a child JVM that has the class path of this JVM.
public final class ChildJvm {
  private ChildJvm() {}

  /// Returns the `--add-opens` and `--add-exports` options of this JVM, to pass to a child JVM.
  public static List<String> listModuleOptions() {
    return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.matches("--add-(opens|exports)=.*"))
        .toList();
  }

  /// Starts `mainClass` with its output redirected to `logFile`. The child exits with this JVM only
  /// if its `main` returns when standard input is closed.
  public static Process start(Class<?> mainClass, Path logFile, String... args) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + logFile.getParent(),
                "-cp",
                System.getProperty("java.class.path")));
    command.addAll(listModuleOptions());
    command.add(mainClass.getName());
    command.addAll(List.of(args));
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(logFile.toFile())
        .start();
  }
}
