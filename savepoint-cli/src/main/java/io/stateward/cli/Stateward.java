package io.stateward.cli;

import io.stateward.cli.output.CommandConsole;
import io.stateward.flink.sql.PlannerPreloader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/// The entry point.
@Command(
    name = "stateward",
    description = "Keeps an Apache Flink job's state correct, bounded and movable.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "",
      "Exit codes: 0 success, 1 negative result, 2 usage error, 3 operation failed.",
      "'stateward COMMAND --help' describes a command."
    })
public final class Stateward {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-v", "-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  @Option(names = "--debug", description = "Print the stack trace with an error.")
  boolean debug;

  private final List<String> originalArguments;
  private int jobArgumentCount;

  /// Whether the command is the only user of this JVM, and may replace `System.out` permanently.
  private boolean ownsProcess;

  Stateward(List<String> originalArguments) {
    this.originalArguments = originalArguments;
  }

  /// Runs the command and exits. The launcher passes in system properties which streams are
  /// terminals, because Java cannot detect that for standard error.
  public static void main(String[] args) {
    Map<String, String> environment = System.getenv();
    boolean isColorDisabled =
        !environment.getOrDefault("NO_COLOR", "").isEmpty()
            || environment.getOrDefault("TERM", "").equals("dumb");
    var console =
        new CommandConsole(
            new FileOutputStream(FileDescriptor.out),
            new FileOutputStream(FileDescriptor.err),
            !isColorDisabled && Boolean.getBoolean("stateward.terminal.out"),
            !isColorDisabled && Boolean.getBoolean("stateward.terminal.err"));
    var root = new Stateward(List.of(args));
    root.ownsProcess = true;
    System.exit(root.execute(new CommandContext(environment, console)));
  }

  /// Runs the command in this process, as if neither stream were a terminal.
  ///
  /// @return the exit code
  public static int run(
      List<String> args, Map<String, String> environment, OutputStream out, OutputStream err) {
    return run(args, new CommandContext(environment, new CommandConsole(out, err, false, false)));
  }

  static int run(List<String> args, CommandContext context) {
    return new Stateward(args).execute(context);
  }

  private int execute(CommandContext context) {
    try {
      ExitCode result = dispatch(originalArguments, context);
      return ErrorReporter.reportOutputFailure(result, context.console()).value();
    } catch (Throwable failure) {
      return ErrorReporter.reportError(failure, context, debug).value();
    }
  }

  private ExitCode dispatch(List<String> args, CommandContext context) throws Exception {
    if (!args.isEmpty() && args.getFirst().equals("help")) {
      return dispatch(
          args.size() == 1 ? List.of("--help") : List.of(args.get(1), "--help"), context);
    }
    CommandConsole console = context.console();
    if (Subcommands.plansScript(args)) {
      PlannerPreloader.start();
    }
    ParseResult parsed;
    try {
      parsed = parseArguments(args);
    } catch (ParameterException e) {
      if (isJsonRequested(args)) {
        enableJsonMode(console);
      }
      throw e;
    }
    CommandLine selectedCommand = parsed.asCommandLineList().getLast();
    if (version) {
      String versionNumber = Stateward.class.getPackage().getImplementationVersion();
      console.println("stateward " + Objects.requireNonNullElse(versionNumber, "(not packaged)"));
      return ExitCode.OK;
    }
    if (help || selectedCommand.isUsageHelpRequested()) {
      selectedCommand.getUsageMessage(Ansi.OFF).lines().forEach(console::println);
      return ExitCode.OK;
    }
    if (selectedCommand.getCommandSpec().userObject() instanceof Subcommand subcommand) {
      debug |= subcommand.debug;
      if (hasJsonFlag(parsed)) {
        enableJsonMode(console);
      }
      return subcommand.execute(context);
    }
    selectedCommand.getUsageMessage(Ansi.OFF).lines().forEach(console::printNote);
    return ExitCode.USAGE;
  }

  private void enableJsonMode(CommandConsole console) {
    console.enableJsonMode();
    if (ownsProcess) {
      // A user's serializer, thread or shutdown hook may print at any time until the JVM exits.
      System.setOut(new PrintStream(console.getLenientStream(), true, StandardCharsets.UTF_8));
    }
  }

  /// Whether `args`, which may be invalid, have `--json` among the command's own options.
  static boolean isJsonRequested(List<String> args) {
    if (!args.contains(JsonFlag.NAME)) {
      return false;
    }
    var root = new Stateward(args);
    CommandLine parser = root.createParser(args);
    parser.getCommandSpec().parser().collectErrors(true);
    parser
        .getSubcommands()
        .values()
        .forEach(command -> command.getCommandSpec().parser().collectErrors(true));
    return root.hasJsonFlag(parser.parseArgs(normalizeArguments(args)));
  }

  private boolean hasJsonFlag(ParseResult parsed) {
    ParseResult command = Objects.requireNonNullElse(parsed.subcommand(), parsed);
    return command.matchedOptionValue(JsonFlag.NAME, false)
        || JsonFlag.isPresent(originalArguments, jobArgumentCount, command.hasMatchedOption("-j"));
  }

  /// Returns a parser with every subcommand, from which the command reference is generated.
  public static CommandLine createCommandLine() {
    return new Stateward(List.of()).createParser(List.of());
  }

  /// Parses `args` without executing the command.
  ParseResult parseArguments(List<String> args) {
    return createParser(args).parseArgs(normalizeArguments(args));
  }

  private static String[] normalizeArguments(List<String> args) {
    return args.stream().map(Stateward::normalizeSettingArgument).toArray(String[]::new);
  }

  /// Returns the last `count` arguments, unmodified, and records that they are the job's.
  public List<String> getLastArguments(int count) {
    jobArgumentCount = count;
    return originalArguments.subList(originalArguments.size() - count, originalArguments.size());
  }

  /// Rewrites `-Dkey=value` to `-D=key=value`, the only attached form that picocli accepts when
  /// option clustering is disabled.
  private static String normalizeSettingArgument(String arg) {
    return arg.replaceFirst("^(-y?D)(?=[^=]+=)", "$1=");
  }

  /// Creates a parser with only the subcommand named in `args`, or with all if none is named.
  private CommandLine createParser(List<String> args) {
    var parser = new CommandLine(this);
    Optional<Subcommand> named =
        args.stream()
            .filter(arg -> !arg.startsWith("-"))
            .findFirst()
            .flatMap(Subcommands::findByName);
    if (named.isPresent()) {
      parser.addSubcommand(new CommandLine(named.get()));
    } else {
      Subcommands.listNames()
          .forEach(verb -> parser.addSubcommand(Subcommands.createSubcommand(verb)));
    }
    parser.registerConverter(Duration.class, TimeArguments::convertDuration);
    // Flink's flags include single-dash long forms, so short ones must not cluster.
    parser.setPosixClusteredShortOptionsAllowed(false);
    parser.setExpandAtFiles(false);
    parser.setCaseInsensitiveEnumValuesAllowed(true);
    parser.setUsageHelpWidth(100);
    parser.setUsageHelpLongOptionsMaxWidth(34);
    return parser;
  }
}
