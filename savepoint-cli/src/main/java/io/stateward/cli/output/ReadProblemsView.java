package io.stateward.cli.output;

import io.stateward.savepoint.row.Shortfall;
import io.stateward.savepoint.row.Shortfall.Undecodable;
import java.util.List;

/// Prints the read errors and undecoded row counts of a scan on standard error.
public final class ReadProblemsView {
  private static final int MAX_CAUSES = 20;

  private ReadProblemsView() {}

  /// Prints each read error, and the number of undecoded rows for each cause.
  public static void print(Shortfall problems, CommandConsole console) {
    printReadErrors(problems, console);
    List<Undecodable> causes = problems.undecodable();
    if (causes.isEmpty()) {
      return;
    }
    long rows = causes.stream().mapToLong(Undecodable::rows).sum();
    StringBuilder message =
        new StringBuilder(TextFormat.formatCount(rows, "row") + " left undecoded, as bytes:");
    for (Undecodable cause : causes.subList(0, Math.min(causes.size(), MAX_CAUSES))) {
      String line =
          "%s: %s with %s (%s)"
              .formatted(
                  cause.state(),
                  TextFormat.formatCount(cause.rows(), "row"),
                  cause.what(),
                  cause.reason());
      message.append('\n').append(TextFormat.escape(line));
    }
    if (causes.size() > MAX_CAUSES) {
      message
          .append("\nand ")
          .append(TextFormat.formatCount(causes.size() - MAX_CAUSES, "more cause"));
    }
    console.printWarning(message.toString());
  }

  public static void printReadErrors(Shortfall problems, CommandConsole console) {
    problems.faults().stream().sorted().forEach(console::printError);
  }
}
