package io.stateward.flink.job;

import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipException;
import org.apache.flink.client.ClientUtils;
import org.apache.flink.client.program.PackagedProgram;
import org.apache.flink.client.program.ProgramInvocationException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.util.ExceptionUtils;

/// Runs a jar's `main` with Flink's user-code class loading.
final class JarProgramRunner implements ProgramRunner {
  private final String name;
  private final PackagedProgram program;
  private final Configuration configuration;

  private JarProgramRunner(String name, PackagedProgram program, Configuration configuration) {
    this.name = name;
    this.program = program;
    this.configuration = configuration;
  }

  static JarProgramRunner open(
      Path jar, ProgramSource source, List<URL> classPath, Configuration configuration)
      throws IOException {
    String name = source.location();
    requireMainClass(jar, source);
    try {
      PackagedProgram program =
          PackagedProgram.newBuilder()
              .setJarFile(jar.toFile())
              .setEntryPointClassName(source.mainClass())
              .setUserClassPaths(classPath)
              .setConfiguration(configuration)
              .setArguments(source.arguments().toArray(String[]::new))
              .build();
      for (URL url : program.getJobJarAndDependencies()) {
        Program.appendUrl(configuration, PipelineOptions.JARS, url.toString());
      }
      return new JarProgramRunner(name, program, configuration);
    } catch (ProgramInvocationException | RuntimeException e) {
      throw newJobException("cannot load the main class of " + name, e);
    }
  }

  static void requireMainClass(Path jar, ProgramSource source) throws IOException {
    if (!declaresMainClass(jar, source.location()) && source.mainClass() == null) {
      throw new JobException(
          source.location()
              + " has no Main-Class in its manifest; specify one with "
              + Remedy.Hint.MAIN_CLASS.format());
    }
  }

  private static JobException newJobException(String messagePrefix, Throwable cause) {
    String reason = RootCauseFormatter.formatRootCause(cause);
    return new JobException(
        messagePrefix + ": " + reason + getLinkageErrorHint(reason, FlinkHome.getBundledRelease()),
        cause);
  }

  /// Returns a hint line if `reason` reports a missing Flink class or member, and otherwise an
  /// empty string.
  static String getLinkageErrorHint(String reason, String release) {
    return reason.matches(
            "(ClassNotFound|NoClassDefFound|NoSuchMethod|NoSuchField|AbstractMethod).*"
                + "org.apache.flink.*")
        ? "\nIf it is built for another Flink than "
            + release
            + ", set FLINK_HOME to that and run it there with "
            + Remedy.Hint.CLUSTER_ADDRESS.format()
            + ". Add a missing connector with "
            + Remedy.Hint.PROGRAM_CLASS_PATH.format()
            + "."
        : "";
  }

  private static boolean declaresMainClass(Path jar, String name) throws IOException {
    try (var file = new JarFile(jar.toFile())) {
      Manifest manifest = file.getManifest();
      return manifest != null
          && (manifest.getMainAttributes().containsKey(Attributes.Name.MAIN_CLASS)
              || manifest.getMainAttributes().getValue("program-class") != null);
    } catch (ZipException e) {
      throw new JobException(
          name + " is neither a valid jar (" + e.getMessage() + ") nor named *.sql", e);
    }
  }

  @Override
  public void run(InterceptingExecutor interceptor, Consumer<String> results)
      throws JobException, InterruptedException {
    try {
      ClientUtils.executeProgram(interceptor, configuration, program, false, true);
    } catch (ProgramInvocationException | LinkageError | AssertionError e) {
      var interruption = ExceptionUtils.findThrowable(e, InterruptedException.class);
      if (interruption.isPresent()) {
        throw interruption.get();
      }
      throw newJobException(name + " failed", e);
    }
  }

  @Override
  public void close() {
    program.close();
  }
}
