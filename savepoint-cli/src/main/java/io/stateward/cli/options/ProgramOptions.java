package io.stateward.cli.options;

import io.stateward.cli.CommandException;
import io.stateward.cli.Stateward;
import io.stateward.flink.job.Program;
import io.stateward.flink.job.ProgramSource;
import io.stateward.flink.sql.PlannerPreloader;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/// The picocli mixin for the options that describe a program. Each command declares `JOB` and its
/// arguments as a parameter, parsed by [RemainingArgumentsConsumer] with the
/// [UnmatchedOptionsTransformer] transformer.
public final class ProgramOptions {
  public static final String JOB_DESCRIPTION =
      "A jar or a .sql script, then the arguments for the jar's main method.";

  @Option(
      names = {"-c", "--class", "-class"},
      paramLabel = "CLASS",
      description = "The jar's main class, if not that of its manifest.")
  @Nullable String mainClass;

  @Option(
      names = {"-C", "--classpath", "-classpath"},
      paramLabel = "URL",
      description =
          "An additional class path entry. A jar given as a path is uploaded with the job.")
  List<String> classPath = new ArrayList<>();

  @Option(
      names = {"-p", "--parallelism", "-parallelism"},
      paramLabel = "N",
      description = "The default parallelism of the job's operators.")
  public @Nullable Integer parallelism;

  @Option(
      names = {"-j", "--jarfile", "-jarfile"},
      paramLabel = "JOB",
      description = "An alternative to the JOB parameter.")
  @Nullable String jar;

  /// Accepts and ignores `-d`, so that the options of `run` can be reused unchanged.
  public static final class IgnoredDetachedOption {
    @Option(
        names = {"-d", "--detached", "-detached", "-yd", "--yarndetached"},
        description = "Accepted, as in 'run', and ignored.")
    boolean given;
  }

  /// Stops option parsing at `JOB`: all remaining arguments belong to the program.
  public static final class RemainingArgumentsConsumer implements IParameterConsumer {
    @Override
    public void consumeParameters(Stack<String> remaining, ArgSpec parameter, CommandSpec command) {
      parameter.setValue(
          ((Stateward) command.root().userObject()).getLastArguments(remaining.size()));
      remaining.clear();
    }
  }

  /// Treats unmatched options as positional, since after `-j JOB` the program's first argument may
  /// start with `-`.
  public static final class UnmatchedOptionsTransformer implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec command) {
      command.parser().unmatchedOptionsArePositionalParams(true);
      return command;
    }
  }

  /// Creates the program source from these options and `tail`, the arguments from `JOB` onward.
  public ProgramSource createSource(List<String> tail) {
    if (jar == null && tail.isEmpty()) {
      throw CommandException.newUsageError("missing JOB\nSpecify a jar or a .sql script.");
    }
    if (jar == null && tail.getFirst().startsWith("-")) {
      throw CommandException.newUsageError(
          "Unknown option: '" + tail.getFirst() + "'\n--help lists them.");
    }
    var source =
        jar == null
            ? new ProgramSource(tail.getFirst(), mainClass, tail.subList(1, tail.size()), classPath)
            : new ProgramSource(jar, mainClass, tail, classPath);
    if (source.isSql() && !source.arguments().isEmpty()) {
      throw CommandException.newUsageError(
          "a SQL script takes no arguments, but got '%s'\nPut options before the script."
              .formatted(source.arguments().getFirst()));
    }
    if (source.isSql() && mainClass != null) {
      throw CommandException.newUsageError(
          "-c names a jar's main class, and a SQL script has none");
    }
    if (source.isSql()) {
      PlannerPreloader.start();
    }
    if (parallelism != null && parallelism < 1) {
      throw CommandException.newUsageError("-p must be at least 1, not " + parallelism);
    }
    return source;
  }

  /// Loads a program with the HDFS configuration of `storage`.
  public Program openProgram(ProgramSource source, Configuration base, Storage storage)
      throws IOException {
    return Program.open(source, createConfiguration(base, storage));
  }

  /// Returns the command-line arguments that run `source` with these options.
  public List<String> toArguments(ProgramSource source) {
    var arguments = new ArrayList<String>();
    if (source.mainClass() != null) {
      arguments.addAll(List.of("-c", source.mainClass()));
    }
    source.classPath().forEach(entry -> arguments.addAll(List.of("-C", entry)));
    if (parallelism != null) {
      arguments.addAll(List.of("-p", parallelism.toString()));
    }
    arguments.add(source.location());
    arguments.addAll(source.arguments());
    return arguments;
  }

  /// Returns a copy of `base` with the HDFS settings of `storage` and the parallelism applied.
  public Configuration createConfiguration(Configuration base, Storage storage) {
    var configuration = new Configuration(base);
    storage.getFlinkSettings().forEach(configuration::setString);
    if (parallelism != null) {
      configuration.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
    }
    return configuration;
  }
}
