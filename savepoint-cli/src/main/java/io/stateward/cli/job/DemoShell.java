package io.stateward.cli.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.cli.CommandContext;
import io.stateward.cli.CommandException;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Stateward;
import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.TextFormat;
import io.stateward.flink.config.FlinkConfigurations;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.deploy.JobSummary;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.FileUtils;

/// Runs and prints the demo's commands, isolated from the user's configuration and jobs. Closing
/// it, or Ctrl-C, cancels the jobs that are still running.
final class DemoShell implements AutoCloseable {
  private final CommandConsole console;
  private final Path workDirectory;
  private final boolean temporary;
  private final Map<String, String> environment;
  private boolean closed;

  DemoShell(CommandContext context, Path workDirectory, boolean temporary) {
    this.console = context.console();
    this.workDirectory = workDirectory;
    this.temporary = temporary;
    environment = new HashMap<>(context.environment());
    environment
        .keySet()
        .removeAll(
            List.of(
                "FLINK_CONF_DIR",
                FlinkConfigurations.LEGACY_DIRECTORY_VARIABLE,
                "FLINK_HOME",
                "HADOOP_CONF_DIR"));
    environment.put("STATEWARD_RUN_DIR", workDirectory.resolve("flink").toString());
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  void printStep(String title) {
    console.println();
    console.printHeading("# " + title);
    console.flush();
  }

  void printLine(String line) {
    console.println(line);
    console.flush();
  }

  /// Runs a command, requires the exit code `expected`, and returns its output.
  synchronized String runCommand(ExitCode expected, Object... arguments) {
    if (closed) {
      throw new CommandException(ExitCode.FAILED, "interrupted");
    }
    List<String> args = Arrays.stream(arguments).map(Object::toString).toList();
    printLine(
        "$ stateward "
            + args.stream().map(TextFormat::quoteShellArgument).collect(Collectors.joining(" ")));
    var output = new ByteArrayOutputStream();
    int exitCode = Stateward.run(args, environment, output, output);
    output.toString(UTF_8).lines().forEach(this::printLine);
    if (exitCode != expected.value()) {
      throw new CommandException(
          ExitCode.FAILED,
          "demo aborted: expected exit code " + expected.value() + ", got " + exitCode);
    }
    return output.toString(UTF_8);
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try {
      DeploymentTarget embedded = DeploymentTarget.of(null, new Configuration(), environment);
      for (JobSummary job : embedded.listJobs()) {
        if (!job.isTerminated()) {
          embedded.getActiveJob(job.id()).cancel();
        }
      }
    } catch (IOException | InterruptedException e) {
      console.printWarning("a job of the demo may still be running: " + e.getMessage());
    }
    if (temporary) {
      FileUtils.deleteDirectoryQuietly(workDirectory.toFile());
    }
  }
}
