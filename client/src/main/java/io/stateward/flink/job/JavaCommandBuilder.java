package io.stateward.flink.job;

import io.stateward.common.ModuleAccess;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/// Builds the command line of a child JVM from this JVM's executable and options.
public final class JavaCommandBuilder {
  private JavaCommandBuilder() {}

  /// Returns the command that runs `main` with this JVM's class path and options.
  ///
  /// @param defaults JVM options that the inherited options override
  public static List<String> buildCommand(Class<?> main, String... defaults) {
    return buildCommand(getCurrentClassPath(), main, defaults);
  }

  /// This JVM's class path.
  public static String getCurrentClassPath() {
    return System.getProperty("java.class.path");
  }

  /// Returns the command that runs `main` with `classPath` and this JVM's options.
  public static List<String> buildCommand(String classPath, Class<?> main, String... defaults) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(defaults));
    List<String> inherited = ManagementFactory.getRuntimeMXBean().getInputArguments();
    // A program that uses the library may have been started without the options that Flink needs.
    ModuleAccess.readJvmOptions().stream()
        .filter(option -> !inherited.contains(option))
        .forEach(command::add);
    inherited.stream().filter(option -> isInheritable(option, classPath)).forEach(command::add);
    command.addAll(List.of("-cp", classPath, main.getName()));
    return command;
  }

  /// Whether a child JVM with `classPath` gets this JVM's `option`. Agent and JMX options often
  /// bind a fixed port, and a child's training data would overwrite this JVM's. An AOT cache of
  /// another class path would be rejected, and would also disable the JDK's own class archive.
  static boolean isInheritable(String option, String classPath) {
    if (option.startsWith("-XX:AOTCache=")) {
      return classPath.equals(getCurrentClassPath());
    }
    return !option.matches("-(agent|javaagent|Dcom\\.sun\\.management|XX:AOT).*");
  }
}
