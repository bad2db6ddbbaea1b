package io.stateward.savepoint.row;

import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/// Reads splits one after another, with one row in memory.
final class RowSpliterator extends Spliterators.AbstractSpliterator<Row> {
  private final Iterator<RowSplit> splits;
  private final Shortfall shortfall;
  private final Runnable beforeEach;
  private @Nullable RowCursor cursor;

  private RowSpliterator(List<RowSplit> splits, Shortfall shortfall, Runnable beforeEach) {
    super(Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL);
    this.splits = splits.iterator();
    this.shortfall = shortfall;
    this.beforeEach = beforeEach;
  }

  /// `beforeEach` runs before each row is emitted, and before the stream ends.
  static Stream<Row> of(List<RowSplit> splits, Shortfall shortfall, Runnable beforeEach) {
    RowSpliterator rows = new RowSpliterator(splits, shortfall, beforeEach);
    return StreamSupport.stream(rows, false).onClose(rows::closeCursor);
  }

  @Override
  public boolean tryAdvance(Consumer<? super Row> action) {
    while (cursor == null || !cursor.next()) {
      closeCursor();
      if (!splits.hasNext()) {
        beforeEach.run();
        return false;
      }
      cursor = splits.next().open(shortfall);
    }
    Row row = cursor.row();
    beforeEach.run();
    action.accept(row);
    return true;
  }

  private void closeCursor() {
    if (cursor != null) {
      cursor.close();
      cursor = null;
    }
  }
}
