package io.stateward.flink.deploy;

import io.stateward.flink.job.JavaCommandBuilder;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.RootCauseFormatter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.webmonitor.WebMonitorUtils;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.IOUtils;

/// The parent process's handle to an embedded cluster in a child JVM.
///
/// The configuration may contain secrets, so it is sent on the child's standard input. That stream
/// stays open while the parent uses the cluster, so [DetachedClusterMain] detects any exit of the
/// parent as end of file.
final class DetachedCluster implements ClusterHandle {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

  private final Process process;
  private final FlinkClusterClient cluster;
  private final Path log;

  private DetachedCluster(Process process, FlinkClusterClient cluster, Path logFile) {
    this.process = process;
    this.cluster = cluster;
    this.log = logFile;
  }

  static DetachedCluster start(
      String name,
      Configuration settings,
      EmbeddedClusterRegistry registry,
      Path logFile,
      Map<String, String> environment)
      throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of(findDetachCommand()));
    command.addAll(
        JavaCommandBuilder.buildCommand(
            DetachedClusterMain.class,
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            // This class logs a warning because the web interface has no log file.
            "-Dorg.slf4j.simpleLogger.log." + WebMonitorUtils.class.getName() + "=error"));
    command.addAll(List.of(registry.directory().toString(), name));
    var builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile.toFile()));
    builder.environment().putAll(environment);
    // Flink's file formats fail to initialize if this names a directory without config.yaml.
    builder
        .environment()
        .computeIfPresent(
            ConfigConstants.ENV_FLINK_CONF_DIR,
            (_, directory) ->
                Files.exists(Path.of(directory, GlobalConfiguration.FLINK_CONF_FILENAME))
                    ? directory
                    : null);
    Process process = builder.start();
    try {
      var input = process.outputWriter(StandardCharsets.UTF_8);
      input.write(new ObjectMapper().writeValueAsString(settings.toMap()) + "\n");
      input.flush();
      return new DetachedCluster(
          process, awaitRegistration(process, name, registry, logFile), logFile);
    } catch (IOException | InterruptedException e) {
      process.destroy();
      throw e;
    }
  }

  /// Returns `setsid`, which detaches the child from the terminal's SIGINT and SIGHUP, or if that
  /// is missing `nohup`, which ignores only SIGHUP.
  private static String findDetachCommand() {
    return Stream.of("/usr/bin/setsid", "/bin/setsid")
        .filter(program -> Files.isExecutable(Path.of(program)))
        .findFirst()
        .orElse("nohup");
  }

  private static FlinkClusterClient awaitRegistration(
      Process process, String name, EmbeddedClusterRegistry registry, Path logFile)
      throws IOException, InterruptedException {
    Deadline deadline = Deadline.after(START_TIMEOUT);
    while (!process.waitFor(30, TimeUnit.MILLISECONDS) && !deadline.isExpired()) {
      Optional<FlinkClusterClient> cluster = registry.findCluster(name);
      if (cluster.isPresent()) {
        return cluster.get();
      }
    }
    String output = new String(Files.readAllBytes(logFile), StandardCharsets.UTF_8);
    throw new JobException(
        "the embedded Flink did not start: %s\nIts log is %s"
            .formatted(RootCauseFormatter.formatRootCause(output), logFile));
  }

  @Override
  public FlinkClusterClient cluster() {
    return cluster;
  }

  @Override
  public Optional<Path> findLogFile() {
    return Optional.of(log);
  }

  @Override
  public void terminateCluster() {
    process.destroy();
    process.onExit().join();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(process.getOutputStream());
  }
}
