package io.stateward.cli.reference;

import io.stateward.cli.reference.CommandHelp.Entry;
import java.util.List;
import java.util.Locale;

/// A page of section 1, in roff's `man` macros.
final class ManPage {
  private final StringBuilder page = new StringBuilder();

  private ManPage(CommandHelp topic) {
    page.append(".TH ").append(escape(topic.getSlug().toUpperCase(Locale.ROOT)));
    page.append(" 1 \"\" Stateward \"Stateward manual\"\n.nh\n.ad l\n");
    appendSection("NAME", topic.getSlug() + " - " + topic.summary());
    appendSection("SYNOPSIS", topic.synopsis());
    appendSection("ALIASES", String.join(", ", topic.aliases()));
    appendList("ARGUMENTS", topic.arguments());
    appendSection("NOTES", topic.footer());
  }

  /// Renders the page of the root command, which lists its subcommands.
  static String renderOverview(CommandHelp root, List<CommandHelp> verbs) {
    var man = new ManPage(root);
    man.appendList(
        "COMMANDS",
        verbs.stream().map(verb -> new Entry(verb.getSlug() + "(1)", verb.summary())).toList());
    return man.page.toString();
  }

  static String of(CommandHelp verb) {
    var man = new ManPage(verb);
    man.appendSection("SEE ALSO", "stateward(1)");
    return man.page.toString();
  }

  private void appendSection(String heading, String text) {
    if (!text.isEmpty()) {
      page.append(".SH ").append(heading).append('\n').append(formatLine(text));
    }
  }

  private void appendList(String heading, List<Entry> entries) {
    page.append(".SH ").append(heading).append('\n');
    for (Entry entry : entries) {
      page.append(".TP\n\\fB")
          .append(escape(entry.term()))
          .append("\\fR\n")
          .append(formatLine(entry.description()));
    }
  }

  /// Escapes one text line. roff interprets a line that starts with `.` as a request.
  private static String formatLine(String text) {
    return (text.startsWith(".") ? "\\&" : "") + escape(text) + "\n";
  }

  /// Escapes hyphens and quotes so that they render as ASCII, and options can be copied from the
  /// page.
  private static String escape(String text) {
    return text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq");
  }
}
