package io.stateward.flink.job;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/// Splits a script into statements.
///
/// One pass replaces comments (but not hints) with spaces and masks quoted text, so that semicolons
/// and keywords are recognized only in code. Character offsets do not change, which preserves line
/// numbers. A statement set, in either of Flink's syntaxes, becomes one statement.
final class SqlScriptSplitter {
  private static final int MAX_DEPTH = 500;
  private static final Pattern STATEMENT_SET_START =
      Pattern.compile("\\bSTATEMENT\\s+SET\\s+BEGIN\\b", Pattern.CASE_INSENSITIVE);
  private static final Pattern CLIENT_STATEMENT_SET_START =
      Pattern.compile("BEGIN\\s+STATEMENT\\s+SET", Pattern.CASE_INSENSITIVE);

  private final String name;

  /// The script with comments blanked.
  private final char[] text;

  /// The script with comments blanked, and with quoted text and hints masked.
  private final char[] code;

  private int lineCountOffset;
  private int line = 1;

  private SqlScriptSplitter(String script, String name) {
    this.name = name;
    text = script.toCharArray();
    code = script.toCharArray();
  }

  /// The statements of `script`. The last needs no semicolon.
  ///
  /// @param name the script name in error messages
  static List<SqlStatement> split(String script, String name) throws JobException {
    var splitter = new SqlScriptSplitter(script, name);
    splitter.maskScript(script);
    return splitter.splitStatements();
  }

  private void maskScript(String script) throws JobException {
    int offset = 0;
    int depth = 0;
    while (offset < text.length) {
      char c = text[offset];
      depth = c == ';' ? 0 : depth + (c == '(' ? 1 : c == ')' ? -1 : 0);
      if (depth > MAX_DEPTH) {
        throw new JobException(
            "%s, line %d: parentheses are nested too deeply; the limit is %d"
                .formatted(name, getLineNumber(offset), MAX_DEPTH));
      }
      int end = offset + 1;
      if (c == '\'' || c == '`' || c == '"') {
        end = findTokenEnd(script, offset, String.valueOf(c), 1, "quote " + c);
        fillRange(code, offset, end, '?');
      } else if (script.startsWith("/*", offset)) {
        end = findTokenEnd(script, offset, "*/", 2, "comment");
        blankComment(offset, end, script.startsWith("/*+", offset));
      } else if (script.startsWith("--", offset)
          || (script.startsWith("//", offset) && !isInUrl(offset))) {
        end = script.indexOf('\n', offset) < 0 ? text.length : script.indexOf('\n', offset);
        blankComment(offset, end, false);
      }
      offset = end;
    }
  }

  /// The value of an unquoted `SET` may be a URL, so `//` must start a word to start a comment.
  private boolean isInUrl(int offset) {
    return offset > 0
        && !Character.isWhitespace(text[offset - 1])
        && ";,()'`".indexOf(text[offset - 1]) < 0;
  }

  private int findTokenEnd(
      String script, int start, String delimiter, int openerLength, String tokenName)
      throws JobException {
    int close = script.indexOf(delimiter, start + openerLength);
    if (close < 0) {
      throw new JobException(
          name + ", line " + getLineNumber(start) + ": unterminated " + tokenName);
    }
    return close + delimiter.length();
  }

  private void blankComment(int from, int to, boolean hint) {
    fillRange(code, from, to, hint ? '?' : ' ');
    if (!hint) {
      fillRange(text, from, to, ' ');
    }
  }

  private static void fillRange(char[] chars, int from, int to, char replacement) {
    for (int offset = from; offset < to; offset++) {
      chars[offset] = chars[offset] == '\n' ? '\n' : replacement;
    }
  }

  private List<SqlStatement> splitStatements() throws JobException {
    var statements = new ArrayList<SqlStatement>();
    int start = skipWhitespace(0);
    while (start < code.length) {
      int end = findSemicolon(start);
      String head = getCode(start, end);
      String statement;
      if (CLIENT_STATEMENT_SET_START.matcher(head).matches()) {
        int body = end + 1;
        String lineBreaks = head.replaceAll("[^\n]", "");
        end = findStatementSetEnd(start, end);
        statement = "EXECUTE STATEMENT SET BEGIN " + lineBreaks + getText(body, end);
      } else {
        end = STATEMENT_SET_START.matcher(head).find() ? findStatementSetEnd(start, end) : end;
        statement = getText(start, end);
      }
      if (!statement.isEmpty()) {
        statements.add(new SqlStatement(getLineNumber(start), statement));
      }
      start = skipWhitespace(end + 1);
    }
    return statements;
  }

  /// Returns the offset of the semicolon, or end of input, after the `END` of the statement set at
  /// `start`.
  private int findStatementSetEnd(int start, int firstEnd) throws JobException {
    for (int end = firstEnd; end < code.length; ) {
      int from = end + 1;
      end = findSemicolon(from);
      if (getCode(from, end).equalsIgnoreCase("END")) {
        return end;
      }
    }
    throw new JobException(
        name + ", line " + getLineNumber(start) + ": this statement set has no END");
  }

  private int findSemicolon(int from) {
    int offset = from;
    while (offset < code.length && code[offset] != ';') {
      offset++;
    }
    return offset;
  }

  private int skipWhitespace(int from) {
    int offset = from;
    while (offset < code.length && Character.isWhitespace(code[offset])) {
      offset++;
    }
    return offset;
  }

  private String getCode(int from, int to) {
    return new String(code, from, to - from).strip();
  }

  private String getText(int from, int to) {
    return new String(text, from, to - from).stripTrailing();
  }

  /// The line of `position`, which never decreases from call to call.
  private int getLineNumber(int position) {
    for (; lineCountOffset < position; lineCountOffset++) {
      line += text[lineCountOffset] == '\n' ? 1 : 0;
    }
    return line;
  }
}
