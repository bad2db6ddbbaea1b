package io.stateward.cli.reference;

import java.util.List;

/// Renders `docs/commands.md`.
final class MarkdownPage {
  private static final String PAGE_HEADER =
      """
      <!-- docs/update-commands makes this page from the command's help. -->
      # Command reference

      Every command also takes `--help`, and `--debug`, which adds the stack trace to an error.
      [Running jobs](jobs.md#errors-and-exit-codes) has the exit codes.

      | Command | Description |
      | --- | --- |
      """;

  private MarkdownPage() {}

  static String of(List<CommandHelp> verbs) {
    var page = new StringBuilder(PAGE_HEADER);
    for (CommandHelp verb : verbs) {
      page.append(
          formatRow("[`" + verb.qualifiedName() + "`](#" + verb.getSlug() + ")", verb.summary()));
    }
    for (CommandHelp verb : verbs) {
      page.append("\n## ")
          .append(verb.qualifiedName())
          .append("\n\n")
          .append(escapeMarkdown(verb.summary()));
      verb.aliases().forEach(alias -> page.append(" Also `").append(alias).append("`."));
      page.append("\n\n```text\n").append(verb.synopsis()).append("\n```\n\n");
      page.append("| Argument | Description |\n| --- | --- |\n");
      verb.arguments()
          .forEach(entry -> page.append(formatRow("`" + entry.term() + "`", entry.description())));
      if (!verb.footer().isEmpty()) {
        page.append('\n').append(escapeMarkdown(verb.footer())).append('\n');
      }
    }
    return page.toString();
  }

  private static String formatRow(String markup, String text) {
    return "| " + markup.replace("|", "\\|") + " | " + escapeMarkdown(text) + " |\n";
  }

  private static String escapeMarkdown(String text) {
    return text.replaceAll("[\\\\|*<`]|(?<!\\w)_", "\\\\$0");
  }
}
