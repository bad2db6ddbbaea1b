package io.stateward.savepoint.dump;

import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.row.OrderedRowExporter;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import io.stateward.savepoint.work.TaskRunner;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/// Writes a selection of rows to a file, a directory of part files or a stream. It is immutable.
///
/// ```java
/// long rowCount = Dump.of(Rows.of(snapshot).state("cart/items")).writeTo("items.csv");
/// ```
public final class Dump {
  private final Rows rows;
  private final @Nullable DumpFormat format;
  private final long limit;
  private final TaskRunner workers;
  private final ProgressListener progress;

  private Dump(
      Rows rows,
      @Nullable DumpFormat format,
      long limit,
      TaskRunner workers,
      ProgressListener progress) {
    this.rows = rows;
    this.format = format;
    this.limit = limit;
    this.workers = workers;
    this.progress = progress;
  }

  /// A dump of all of `rows`, on this machine.
  public static Dump of(Rows rows) {
    return new Dump(
        rows, null, OrderedRowExporter.UNLIMITED, TaskRunner.LOCAL, ProgressListener.NONE);
  }

  /// Sets the format. The default is that of the output's file extension, or else JSON Lines.
  public Dump withFormat(DumpFormat newFormat) {
    return new Dump(rows, newFormat, limit, workers, progress);
  }

  /// Stops after `maxRowCount` rows. That requires local workers, and one file or stream.
  public Dump withLimit(long maxRowCount) {
    if (maxRowCount < 0) {
      throw new IllegalArgumentException("maxRowCount must not be negative, but is " + maxRowCount);
    }
    return new Dump(rows, format, maxRowCount, workers, progress);
  }

  /// Sets the runner that writes the rows. Remote workers write Parquet only to a directory.
  public Dump withWorkers(TaskRunner newWorkers) {
    return new Dump(rows, format, limit, newWorkers, progress);
  }

  public Dump withProgress(ProgressListener newProgress) {
    return new Dump(rows, format, limit, workers, newProgress);
  }

  /// Writes a file, or a new directory of part files if `output` ends with a slash, and returns the
  /// row count. The output appears only when it is complete.
  ///
  /// @param output a path or URI outside the snapshot. Only a local file may already exist
  /// @throws UnreadableSnapshotException if rows would be missing, in which case nothing is written
  public long writeTo(String output) throws IOException {
    var shortfall = new Shortfall();
    return write(
        output,
        shortfall,
        () -> {
          if (!shortfall.faults().isEmpty()) {
            throw new UnreadableSnapshotException(shortfall.faults().getFirst());
          }
        });
  }

  /// Like [#writeTo(String)], but writes the readable rows and records the others in `shortfall`.
  public long writeTo(String output, Shortfall shortfall) throws IOException {
    return write(output, shortfall, () -> {});
  }

  /// Writes JSON Lines or CSV to `out`, with terminal control characters escaped, and returns the
  /// row count. It leaves `out` open.
  public long writeTo(OutputStream out, Shortfall shortfall) {
    DumpFormat textFormat = format == null ? DumpFormat.JSONL : format;
    if (textFormat == DumpFormat.PARQUET || !workers.equals(TaskRunner.LOCAL)) {
      throw new IllegalStateException("Parquet and remote workers require a file, not a stream");
    }
    return textFormat.writeText(rows, limit, out, true, shortfall, progress);
  }

  private long write(String output, Shortfall shortfall, Runnable beforeCommit) throws IOException {
    DumpFormat outputFormat = format == null ? DumpFormat.of(output) : format;
    boolean toDirectory = output.endsWith("/");
    boolean isPartitioned = toDirectory || !workers.equals(TaskRunner.LOCAL);
    if (isPartitioned && limit != OrderedRowExporter.UNLIMITED) {
      throw new IllegalStateException("A limit requires local workers and a single output file");
    }
    if (isPartitioned && !toDirectory && outputFormat == DumpFormat.PARQUET) {
      throw new IllegalStateException("Remote workers write Parquet only to a directory");
    }
    try (var file = new OutputFile(output, rows.snapshot())) {
      if (isPartitioned) {
        try (var parts =
            new PartitionedDumpWriter(
                outputFormat, file, toDirectory, rows.snapshot().files().storage())) {
          return parts.write(rows, workers, shortfall, progress, beforeCommit);
        }
      }
      long rowCount =
          outputFormat.writeFile(rows, limit, file.getTemporaryFile(), shortfall, progress);
      beforeCommit.run();
      file.commit();
      return rowCount;
    }
  }
}
