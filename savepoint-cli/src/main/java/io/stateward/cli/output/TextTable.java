package io.stateward.cli.output;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/// A table with space-padded columns. Cells are never wrapped or truncated, so each row is one line
/// for `grep`.
public final class TextTable {
  private final List<List<String>> rows = new ArrayList<>();
  private final BitSet rightAligned = new BitSet();
  private final int[] widths;
  private String indent = "";

  /// Creates a table with these column headings.
  public TextTable(String... headings) {
    this(List.of(headings));
  }

  /// Creates a table with these column headings.
  public TextTable(List<String> headings) {
    widths = new int[headings.size()];
    addRow(headings);
  }

  /// Right-aligns the columns with these indexes.
  public TextTable alignRight(int... columns) {
    for (int column : columns) {
      rightAligned.set(column);
    }
    return this;
  }

  /// Indents each line by `spaces` spaces.
  public TextTable indent(int spaces) {
    indent = " ".repeat(spaces);
    return this;
  }

  /// Adds a row.
  public TextTable addRow(String... cells) {
    return addRow(List.of(cells));
  }

  /// Adds a row.
  public TextTable addRow(List<String> cells) {
    List<String> escaped = cells.stream().map(TextFormat::escape).toList();
    for (int column = 0; column < escaped.size(); column++) {
      widths[column] = Math.max(widths[column], getWidth(escaped.get(column)));
    }
    rows.add(escaped);
    return this;
  }

  /// Returns the heading line followed by one line per row.
  public List<String> formatLines() {
    return rows.stream().map(this::formatLine).toList();
  }

  /// Prints the table on standard output.
  public void print(CommandConsole console) {
    List<String> lines = formatLines();
    console.printHeading(lines.getFirst());
    lines.subList(1, lines.size()).forEach(console::println);
  }

  private String formatLine(List<String> cells) {
    var line = new StringBuilder(indent);
    for (int column = 0; column < cells.size(); column++) {
      String cell = cells.get(column);
      String padding = " ".repeat(widths[column] - getWidth(cell));
      line.append(rightAligned.get(column) ? padding + cell : cell + padding).append("  ");
    }
    return line.toString().stripTrailing();
  }

  private static int getWidth(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
