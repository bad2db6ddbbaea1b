package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.convert.ConversionException;
import io.stateward.savepoint.io.EditRejectedException;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.storage.Location;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One pass of several threads over the rows of an [ImportFile]. Each thread takes a file of its
/// own, and when none is left, batches of the other threads' files. One thread reads all rows in
/// their order.
///
/// After a failure, the rows before it are still read, so the first invalid row is reported
/// whatever the timing of the threads.
final class ImportScan {
  /// Consumes one thread's rows. A row is valid only during the call.
  interface RowHandler {
    /// Handles the next row.
    ///
    /// @throws InvalidRowException if the row does not fit
    void handleRow(ImportedRow row);
  }

  private final ImportFile source;
  private final List<SharedFile> files = new ArrayList<>();
  private final AtomicInteger nextFileIndex = new AtomicInteger();
  private volatile long failurePosition = Long.MAX_VALUE;
  private @Nullable RuntimeException failure;

  private ImportScan(ImportFile source) {
    this.source = source;
    for (Location file : source.listFiles()) {
      files.add(new SharedFile(files.size(), file));
    }
  }

  /// Passes each accepted row to one handler, and returns a filter with the results of all threads.
  ///
  /// @param handlerFactory is called on each thread, with its index
  static ImportFilter readRows(
      ImportFile source,
      int threadCount,
      Supplier<ImportFilter> filterFactory,
      IntFunction<RowHandler> handlerFactory) {
    var scan = new ImportScan(source);
    ImportFilter total = filterFactory.get();
    try {
      OrderedExecutor.executeInOrder(
          IntStream.range(0, threadCount).boxed().toList(),
          threadCount,
          thread -> scan.new Worker(filterFactory.get(), handlerFactory.apply(thread)).readFiles(),
          total::addResults);
    } finally {
      scan.files.forEach(SharedFile::close);
    }
    if (scan.failure != null) {
      throw scan.failure;
    }
    return total;
  }

  private synchronized void addFailure(long position, RuntimeException cause) {
    if (position < failurePosition) {
      failurePosition = position;
      failure = cause;
    }
  }

  /// The state of one thread.
  private final class Worker {
    private final ImportFilter filter;
    private final RowHandler handler;
    private final ImportedRow row = new ImportedRow();

    Worker(ImportFilter filter, RowHandler handler) {
      this.filter = filter;
      this.handler = handler;
    }

    ImportFilter readFiles() {
      for (int index = nextFileIndex.getAndIncrement();
          index < files.size();
          index = nextFileIndex.getAndIncrement()) {
        readFile(files.get(index));
      }
      files.forEach(this::readFile);
      return filter;
    }

    private void readFile(SharedFile file) {
      RowBatchReader.Batch batch = file.createBatch();
      if (batch == null) {
        return;
      }
      try {
        for (int count = file.readBatch(batch); count > 0; count = file.readBatch(batch)) {
          handleRows(file.index, batch, count);
        }
      } catch (InvalidRowException | ConversionException e) {
        addFailure(row.position, source.newRejection(row.position, String.valueOf(e.getMessage())));
      } catch (RuntimeException e) {
        addFailure(row.position, e);
      }
    }

    private void handleRows(int fileIndex, RowBatchReader.Batch batch, int count) {
      for (int index = 0; index < count; index++) {
        row.position = ImportFile.toPosition(fileIndex, batch.getLineNumber(index));
        batch.loadRow(index, row);
        row.applyUntypedCells();
        if (filter.acceptsRow(row)) {
          handler.handleRow(row);
        }
      }
    }
  }

  /// A file that is open from the first request for a batch until its end.
  private final class SharedFile {
    final int index;
    private final Location location;
    private @Nullable RowBatchReader reader;
    private boolean isOpened;

    /// A lower bound on the positions of the unread rows.
    private long nextPosition;

    SharedFile(int index, Location location) {
      this.index = index;
      this.location = location;
      nextPosition = ImportFile.toPosition(index, 0);
    }

    /// Returns null if no more rows are to be read.
    synchronized RowBatchReader.@Nullable Batch createBatch() {
      if (!isOpened && nextPosition < failurePosition) {
        isOpened = true;
        try {
          reader = RowBatchReader.open(source.storage, location);
        } catch (IOException | RuntimeException e) {
          addReadFailure(e);
        }
      }
      return reader == null ? null : reader.createBatch();
    }

    /// Returns the number of rows read into `batch`, or 0 if no more are to be read.
    synchronized int readBatch(RowBatchReader.Batch batch) {
      try {
        int count = reader != null && nextPosition < failurePosition ? batch.readRows() : 0;
        if (count > 0) {
          nextPosition = ImportFile.toPosition(index, batch.getLineNumber(count - 1) + 1);
          return count;
        }
      } catch (IOException | RuntimeException e) {
        addReadFailure(e);
      }
      close();
      return 0;
    }

    synchronized void close() {
      try (var _ = reader) {
        reader = null;
      } catch (IOException e) {
        addReadFailure(e);
      }
    }

    private void addReadFailure(Exception cause) {
      addFailure(
          nextPosition,
          cause instanceof RuntimeException unchecked
              ? unchecked
              : new EditRejectedException(
                  "Cannot import " + location + ": " + cause.getMessage(), cause));
    }
  }
}
