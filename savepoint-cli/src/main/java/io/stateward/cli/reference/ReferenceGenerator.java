package io.stateward.cli.reference;

import io.stateward.cli.Stateward;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine;

/// Generates the reference pages. The build runs it for the archive, and `docs/update-commands` for
/// the manual.
public final class ReferenceGenerator {
  private ReferenceGenerator() {}

  /// Arguments: `markdown FILE`, or `share DIRECTORY` for man pages and shell completion.
  public static void main(String[] args) throws IOException {
    CommandLine command = Stateward.createCommandLine();
    List<CommandHelp> verbs = CommandHelp.listSubcommands(command);
    Path target = Path.of(args[1]);
    switch (args[0]) {
      case "markdown" -> Files.writeString(target, MarkdownPage.of(verbs));
      case "share" -> {
        Path man = Files.createDirectories(target.resolve("man/man1"));
        CommandHelp root = CommandHelp.of(command.getCommandSpec());
        Files.writeString(man.resolve(root.getSlug() + ".1"), ManPage.renderOverview(root, verbs));
        for (CommandHelp verb : verbs) {
          Files.writeString(man.resolve(verb.getSlug() + ".1"), ManPage.of(verb));
        }
        Path completions = Files.createDirectories(target.resolve("bash-completion/completions"));
        Files.writeString(
            completions.resolve(root.qualifiedName()),
            AutoComplete.bash(root.qualifiedName(), command));
      }
      default ->
          throw new IllegalArgumentException(
              "expected the mode markdown or share, got: " + args[0]);
    }
  }
}
