package io.stateward.cli;

import io.stateward.flink.probe.ProbeSession;
import io.stateward.temporary.TemporaryDirectory;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/// The training run for the AOT cache of the commands that plan a job, and of their child JVM. It
/// bootstraps, migrates and checks savepoints of the example jobs, and starts no cluster.
final class JobTrainingRun {
  private final Path samples;
  private final Path examples;
  private final Path workDirectory;
  private final OutputStream log = new FileOutputStream(FileDescriptor.err);
  private int failureCount;

  private JobTrainingRun(Path installDirectory, Path workDirectory) {
    this.samples = installDirectory.resolve("training");
    this.examples = installDirectory.resolve("examples");
    this.workDirectory = workDirectory;
  }

  /// `args[0]` is the installation's directory. Exits with 1 if a command fails.
  static void main(String[] args) throws IOException {
    int failureCount;
    try (var _ = ProbeSession.openForTraining();
        var directory = TemporaryDirectory.create()) {
      var training = new JobTrainingRun(Path.of(args[0]), directory.path());
      training.runJarCommands();
      training.runSqlCommands();
      failureCount = training.failureCount;
    }
    System.exit(failureCount == 0 ? 0 : 1);
  }

  private void runJarCommands() {
    Path jar = examples.resolve("dedup.jar");
    Path bootstrapped = workDirectory.resolve("bootstrapped");
    Path migrated = workDirectory.resolve("migrated-jar");
    String rows = TrainingJob.STATE + "=" + samples.resolve("customers.csv");
    String job = TrainingJob.class.getName();
    runCommand("bootstrap", "--import", rows, "-c", job, bootstrapped, jar);
    runCommand(
        "migrate", "--allow-partial", "-c", job, bootstrapped, migrated, jar, TrainingJob.WIDENED);
    runCommand("check", "--allow-expired", samples.resolve("datastream"), jar);
    runCommand("info", jar);
  }

  private void runSqlCommands() throws IOException {
    Path script = examples.resolve("dedup.sql");
    Path widenedScript =
        Files.writeString(
            workDirectory.resolve("widened.sql"),
            Files.readString(script).replace("amount INT", "amount BIGINT"));
    Path migrated = workDirectory.resolve("migrated-sql");
    runCommand(
        "migrate",
        "--json",
        "--allow-expired",
        "--snapshot-job",
        script,
        samples.resolve("sql"),
        migrated,
        widenedScript);
    runCommand("check", "--allow-expired", migrated, widenedScript);
    Path operators = samples.resolve("operators.sql");
    runCommand("check", "-n", samples.resolve("datastream"), operators);
  }

  /// The environment names no Flink configuration, so the command contacts no cluster.
  private void runCommand(Object... arguments) {
    List<String> commandLine = Stream.of(arguments).map(Object::toString).toList();
    var environment = Map.of("STATEWARD_RUN_DIR", workDirectory.resolve("run").toString());
    if (Stateward.run(commandLine, environment, log, log) != 0) {
      failureCount++;
    }
  }
}
