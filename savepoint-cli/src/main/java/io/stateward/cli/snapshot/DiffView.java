package io.stateward.cli.snapshot;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.TextFormat;
import io.stateward.cli.output.TextTable;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.diff.ChangeType;
import io.stateward.savepoint.diff.RowDiff.Counts;
import io.stateward.savepoint.diff.RowDiff.RowChange;
import io.stateward.savepoint.diff.SnapshotDiff;
import io.stateward.savepoint.diff.SnapshotDiff.OperatorDiff;
import io.stateward.savepoint.diff.SnapshotDiff.Property;
import io.stateward.savepoint.diff.SnapshotDiff.StateDiff;
import io.stateward.savepoint.header.State;
import java.util.List;

/// Prints a comparison as text: `+` for added, `-` for removed and `~` for changed.
record DiffView(CommandConsole console) {
  /// Prints the operators and states that differ. Identical operators are omitted.
  public void printOperators(SnapshotDiff diff) {
    for (OperatorDiff operator : diff.operators()) {
      String sizes = formatSizes(operator);
      if (operator.change() == ChangeType.SAME && sizes.isEmpty()) {
        continue;
      }
      console.println(
          getChangeSymbol(operator.change()) + " operator " + operator.operator().label() + sizes);
      operator
          .properties()
          .forEach(property -> console.println("    ~ " + formatProperty(property)));
      for (StateDiff change : operator.states()) {
        State state = change.state();
        String start = "    " + getChangeSymbol(change.change()) + " state " + state.name() + ": ";
        if (change.before() == null || change.after() == null) {
          console.println(start + state.kind().label() + ", " + state.type().typeName());
        }
        change.properties().forEach(property -> console.println(start + formatProperty(property)));
      }
    }
  }

  public void printRow(RowChange row) {
    String content =
        switch (row.change()) {
          case ADDED -> row.after();
          case REMOVED -> row.before();
          case CHANGED, SAME -> row.before() + " -> " + row.after();
        };
    String line = getChangeSymbol(row.change()) + " " + row.state() + " " + row.identity();
    console.println("{}".equals(content) ? line : line + " " + content);
  }

  /// Prints the summary of a comparison without `--rows`.
  public void printSummary(SnapshotDiff diff) {
    if (diff.isSame()) {
      console.println("Same operators, states and types. --rows compares what they hold.");
    }
  }

  /// Prints the row counts of the states whose rows differ.
  ///
  /// @param complete whether every row could be read
  public void printCounts(List<Counts> counts, boolean complete) {
    List<Counts> differing = counts.stream().filter(state -> !state.isSame()).toList();
    if (differing.isEmpty()) {
      String rows =
          TextFormat.formatCount(
              counts.stream().mapToLong(state -> Math.min(state.before(), state.after())).sum(),
              "row");
      console.println(
          complete
              ? "Same rows: " + rows + " compared."
              : "No difference in the " + rows + " that could be read.");
      return;
    }
    TextTable table = new TextTable("STATE", "BEFORE", "AFTER", "ADDED", "REMOVED", "CHANGED");
    for (Counts state : differing) {
      table.addRow(
          state.state().toString(),
          TextFormat.formatNumber(state.before()),
          TextFormat.formatNumber(state.after()),
          TextFormat.formatNumber(state.added()),
          TextFormat.formatNumber(state.removed()),
          TextFormat.formatNumber(state.changed()));
    }
    console.println();
    table.alignRight(1, 2, 3, 4, 5).print(console);
  }

  private static String formatSizes(OperatorDiff diff) {
    Operator before = diff.before();
    Operator after = diff.after();
    if (before == null || after == null) {
      return ": " + TextFormat.formatBytes(diff.operator().bytes());
    }
    String sizes =
        ": "
            + TextFormat.formatBytes(before.bytes())
            + " -> "
            + TextFormat.formatBytes(after.bytes());
    if (before.parallelism() != after.parallelism()) {
      return sizes + ", parallelism " + before.parallelism() + " -> " + after.parallelism();
    }
    return before.bytes() == after.bytes() ? "" : sizes;
  }

  private static String formatProperty(Property property) {
    return property.name() + " " + property.before() + " -> " + property.after();
  }

  private static String getChangeSymbol(ChangeType change) {
    return switch (change) {
      case ADDED -> "+";
      case REMOVED -> "-";
      case CHANGED -> "~";
      case SAME -> "=";
    };
  }
}
