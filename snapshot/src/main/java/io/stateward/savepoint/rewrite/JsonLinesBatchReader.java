package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.convert.ConversionException;
import io.stateward.savepoint.convert.JsonValues;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/// Reads each line that is not blank as a JSON object, whose properties are the row's cells.
final class JsonLinesBatchReader implements RowBatchReader {
  private record Line(long number, String text) {}

  private final TextFileReader text;
  private final BufferedReader lineReader;
  private long lineCount;

  /// The reader owns `text`.
  JsonLinesBatchReader(TextFileReader text) {
    this.text = text;
    lineReader = new BufferedReader(text);
  }

  @Override
  public Batch createBatch() {
    return new JsonLinesBatch();
  }

  @Override
  public void close() {
    text.close();
  }

  private final class JsonLinesBatch implements Batch {
    private final List<Line> lines = new ArrayList<>();

    @Override
    public int readRows() throws IOException {
      lines.clear();
      for (int charCount = 0; charCount < BATCH_CHARS; ) {
        String line = lineReader.readLine();
        if (line == null) {
          break;
        }
        text.endLine(++lineCount);
        if (!line.isBlank()) {
          lines.add(new Line(lineCount, line));
          charCount += line.length();
        }
      }
      return lines.size();
    }

    @Override
    public long getLineNumber(int index) {
      return lines.get(index).number;
    }

    @Override
    public void loadRow(int index, ImportedRow row) {
      if (!(JsonValues.parseJson(lines.get(index).text) instanceof Map<?, ?> properties)) {
        throw new ConversionException("expected a JSON object");
      }
      row.clear();
      properties.forEach((name, cell) -> row.setCell(name.toString(), cell));
    }
  }
}
