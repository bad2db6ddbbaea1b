package io.stateward.savepoint.sql;

import io.stateward.savepoint.sql.ResultProjection.ValueReader;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/// Fetches the next rows of a result on another thread, while the caller consumes the previous
/// ones. A failure is thrown after the rows that precede it.
final class RowPrefetcher implements AutoCloseable {
  private static final int BATCH_ROWS = 1024;

  private record Batch(
      Queue<List<@Nullable Object>> rows, boolean isLast, @Nullable Throwable failure) {}

  private final ResultSet result;
  private final List<ValueReader> readers;
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
  private Batch current = new Batch(new ArrayDeque<>(), false, null);
  private @Nullable CompletableFuture<Batch> next;

  RowPrefetcher(ResultSet result, List<ValueReader> readers) {
    this.result = result;
    this.readers = readers;
  }

  /// Returns null at the end.
  @Nullable List<@Nullable Object> readRow() throws SQLException {
    if (current.rows.isEmpty() && !current.isLast) {
      current = next == null ? fetchBatch() : next.join();
      next = current.isLast ? null : CompletableFuture.supplyAsync(this::fetchBatch, executor);
    }
    List<@Nullable Object> row = current.rows.poll();
    if (row != null || current.failure == null) {
      return row;
    }
    switch (current.failure) {
      case SQLException failure -> throw failure;
      case Error failure -> throw failure;
      default -> throw (RuntimeException) current.failure;
    }
  }

  private Batch fetchBatch() {
    Queue<List<@Nullable Object>> rows = new ArrayDeque<>();
    try {
      while (rows.size() < BATCH_ROWS && result.next()) {
        List<@Nullable Object> values = new ArrayList<>(readers.size());
        for (ValueReader reader : readers) {
          values.add(reader.readValue(result));
        }
        rows.add(values);
      }
      return new Batch(rows, rows.size() < BATCH_ROWS, null);
    } catch (SQLException | RuntimeException | Error e) {
      return new Batch(rows, true, e);
    }
  }

  /// Waits until the result is no longer being read.
  @Override
  public void close() {
    executor.close();
  }
}
