package io.stateward.cli;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/// Resolves subcommands by name. For example, `inspect` is the class `snapshot.InspectCommand`.
///
/// Classes are loaded by name, so that a subcommand does not load the libraries of the others.
final class Subcommands {
  /// The subcommands that read and write snapshots, in help order.
  private static final String SNAPSHOT_VERBS =
      """
      inspect
      dump
      search
      query
      diff
      verify
      ttl
      report
      history
      rewrite
      ls
      copy
      prune
      gc
      """;

  /// The subcommands that run and control jobs, in help order.
  private static final String JOB_VERBS =
      """
      run
      check
      migrate
      bootstrap
      upgrade
      list
      savepoint
      stop
      cancel
      checkpoint
      info
      yarn-session
      demo
      """;

  private static final Pattern WORD_START = Pattern.compile("(?:^|-)(\\w)");

  private Subcommands() {}

  static List<String> listNames() {
    return (JOB_VERBS + SNAPSHOT_VERBS).lines().toList();
  }

  /// Returns a new instance of the subcommand with this name or alias, if there is one.
  static Optional<Subcommand> findByName(String name) {
    String verb = name.equals("trigger") ? "savepoint" : name;
    return listNames().contains(verb) ? Optional.of(createSubcommand(verb)) : Optional.empty();
  }

  /// Whether the unparsed `args` are probably those of a subcommand that plans a SQL script.
  static boolean plansScript(List<String> args) {
    return !args.isEmpty()
        && JOB_VERBS.lines().anyMatch(args.getFirst()::equals)
        && args.getLast().endsWith(".sql");
  }

  static Subcommand createSubcommand(String verb) {
    String simpleName =
        WORD_START.matcher(verb).replaceAll(start -> start.group(1).toUpperCase(Locale.ROOT))
            + "Command";
    try {
      String subpackage = JOB_VERBS.lines().anyMatch(verb::equals) ? ".job." : ".snapshot.";
      var constructor =
          Class.forName(Subcommands.class.getPackageName() + subpackage + simpleName)
              .asSubclass(Subcommand.class)
              .getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor.newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot load the class of subcommand " + verb, e);
    }
  }
}
