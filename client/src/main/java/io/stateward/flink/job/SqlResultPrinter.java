package io.stateward.flink.job;

import java.io.PrintWriter;
import java.io.Writer;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.utils.print.PrintStyle;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Prints a statement's rows as a table, in the style of Flink's SQL client.
final class SqlResultPrinter {
  private static final Logger LOG = LoggerFactory.getLogger(SqlResultPrinter.class);

  private SqlResultPrinter() {}

  /// Prints every row. The row iterator is also closed by a shutdown hook, which cancels its job on
  /// SIGINT.
  ///
  /// @param changelog whether the result is a possibly unbounded stream of insertions and
  ///   retractions
  static void printRows(
      TableResultInternal result, TableConfig config, boolean changelog, Consumer<String> lines) {
    var schema = result.getResolvedSchema();
    var converter = result.getRowDataToStringConverter();
    int width =
        result.getJobClient().isPresent()
            ? config.get(TableConfigOptions.DISPLAY_MAX_COLUMN_WIDTH)
            : Integer.MAX_VALUE;
    PrintStyle style =
        changelog
            ? PrintStyle.tableauWithTypeInferredColumnWidths(schema, converter, width, false, true)
            : PrintStyle.tableauWithDataInferredColumnWidths(
                schema, converter, width, false, false);
    CloseableIterator<RowData> rows = result.collectInternal();
    Thread hook = ShutdownHookUtil.addShutdownHook(rows, "query", LOG);
    try {
      style.print(rows, new PrintWriter(new LineWriter(lines)));
    } catch (CancellationException _) {
      // The consumer accepts no more lines. That ends this statement, but not the script.
    } finally {
      ShutdownHookUtil.removeShutdownHook(hook, "query", LOG);
      IOUtils.closeQuietly(rows);
    }
  }

  private static final class LineWriter extends Writer {
    private final Consumer<String> lines;
    private final StringBuilder line = new StringBuilder();

    LineWriter(Consumer<String> lines) {
      this.lines = lines;
    }

    @Override
    public void write(char[] chars, int offset, int length) {
      for (int index = offset; index < offset + length; index++) {
        if (chars[index] == '\n') {
          lines.accept(line.toString());
          line.setLength(0);
        } else {
          line.append(chars[index]);
        }
      }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
