package io.stateward.savepoint.convert;

import io.stateward.common.Internal;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// The cells of consecutive CSV records, in one reusable array. A cell is identified by its index,
/// and still has the escapes of [io.stateward.savepoint.dump.CsvRowWriter].
@Internal
public final class CsvCells {
  private static final Pattern ESCAPED_FORMULA =
      Pattern.compile("'++(?:[\\t\\r\\n]|\\h*+[-=+@\\uFF1D\\uFF0B\\uFF0D\\uFF20])");

  /// An escaped pair, which is literal text, or else an escaped unpaired surrogate.
  private static final Pattern SURROGATE =
      Pattern.compile(
          "\\\\uD[89AB]\\p{XDigit}{2}\\\\u[dD][c-fC-F]\\p{XDigit}{2}|\\\\u(D[89A-F][0-9A-F]{2})");

  char[] chars = new char[1024];

  /// The index in [#chars] of each cell, followed by the end of the last one.
  int[] offsets = new int[256];

  private boolean[] isNull = new boolean[256];
  private int cellCount;

  public void clear() {
    cellCount = 0;
  }

  public int getCellCount() {
    return cellCount;
  }

  /// Returns the length of the cells with a separator after each.
  public int getTextLength() {
    return offsets[cellCount] + cellCount;
  }

  /// Appends a cell, which is null if it is empty and not quoted.
  public void addCell(char[] source, int from, int length, boolean isQuoted) {
    int start = offsets[cellCount];
    if (start + length > chars.length || cellCount + 1 == offsets.length) {
      growArrays(start + length);
    }
    System.arraycopy(source, from, chars, start, length);
    isNull[cellCount] = length == 0 && !isQuoted;
    offsets[++cellCount] = start + length;
  }

  /// Removes the last cell if it has only whitespace, and returns whether it did.
  public boolean removeLastCellIfBlank() {
    boolean isBlank = getText(cellCount - 1).isBlank();
    cellCount -= isBlank ? 1 : 0;
    return isBlank;
  }

  private void growArrays(int charCount) {
    if (charCount > chars.length) {
      chars = Arrays.copyOf(chars, Math.max(charCount, 2 * chars.length));
    }
    if (cellCount + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * offsets.length);
      isNull = Arrays.copyOf(isNull, offsets.length);
    }
  }

  public boolean isNull(int index) {
    return isNull[index];
  }

  /// Returns the text of a cell, with its escapes.
  public String getText(int index) {
    return new String(chars, offsets[index], offsets[index + 1] - offsets[index]);
  }

  /// Returns a cell without its escapes, as input for [ValueEncoder].
  public @Nullable UntypedText getValue(int index) {
    return isNull[index] ? null : new UntypedText(unescapeText(getText(index)));
  }

  /// Whether the value of a cell is its text, provided that it has no backslash.
  boolean hasLiteralStart(int index) {
    int start = offsets[index];
    return start == offsets[index + 1]
        ? !isNull[index]
        : chars[start] != '\'' && chars[start] != '{';
  }

  private static String unescapeText(String cell) {
    boolean isEscaped = cell.startsWith("'") && ESCAPED_FORMULA.matcher(cell).lookingAt();
    String text = isEscaped ? cell.substring(1) : cell;
    // The JSON parser decodes the escapes in a nested value.
    if (text.startsWith("{") || text.startsWith("[") || !text.contains("\\uD")) {
      return text;
    }
    return SURROGATE
        .matcher(text)
        .replaceAll(match ->
            match.group(1) == null
                ? Matcher.quoteReplacement(match.group())
                : Character.toString(Integer.parseInt(match.group(1), 16)));
  }
}
