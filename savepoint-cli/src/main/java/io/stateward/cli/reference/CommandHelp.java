package io.stateward.cli.reference;

import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/// The help text of one command, as unformatted text for the page generators.
///
/// @param qualifiedName the qualified command name, such as `stateward dump`
/// @param arguments the parameters and then the options, without the options common to all commands
record CommandHelp(
    String qualifiedName,
    List<String> aliases,
    String summary,
    String synopsis,
    List<Entry> arguments,
    String footer) {
  private static final List<String> COMMON_OPTIONS = List.of("--help", "--debug");

  /// A parameter, or an option with all its names.
  record Entry(String term, String description) {}

  static CommandHelp of(CommandSpec command) {
    boolean isSubcommand = command.parent() != null;
    Stream<OptionSpec> options =
        command.options().stream()
            .filter(option -> !(isSubcommand && COMMON_OPTIONS.contains(option.longestName())));
    String synopsis =
        new Help(command, Help.defaultColorScheme(Help.Ansi.OFF)).abbreviatedSynopsis();
    return new CommandHelp(
        command.qualifiedName(),
        List.of(command.aliases()),
        unwrapLines(command.usageMessage().description()),
        unwrapLines(synopsis),
        Stream.<ArgSpec>concat(command.positionalParameters().stream(), options)
            .filter(argument -> !argument.hidden())
            .map(CommandHelp::createEntry)
            .toList(),
        unwrapLines(command.usageMessage().footer()));
  }

  /// Returns the help of each visible subcommand, in help order.
  static List<CommandHelp> listSubcommands(CommandLine root) {
    return root.getSubcommands().values().stream()
        .distinct()
        .map(CommandLine::getCommandSpec)
        .filter(verb -> !verb.usageMessage().hidden())
        .map(CommandHelp::of)
        .toList();
  }

  /// Returns the page name, such as `stateward-dump`.
  String getSlug() {
    return qualifiedName.replace(' ', '-');
  }

  private static Entry createEntry(ArgSpec argument) {
    String term = argument.paramLabel();
    if (argument instanceof OptionSpec option) {
      String label = option.arity().min() == 0 ? "[" + term + "]" : term;
      term = String.join(", ", option.names()) + (option.arity().max() == 0 ? "" : " " + label);
    }
    return new Entry(term, unwrapLines(argument.description()));
  }

  /// Joins `lines` and collapses whitespace, since picocli wraps its text for a terminal.
  private static String unwrapLines(String... lines) {
    return String.join(" ", lines).replaceAll("(\\s|%n)+", " ").strip();
  }
}
