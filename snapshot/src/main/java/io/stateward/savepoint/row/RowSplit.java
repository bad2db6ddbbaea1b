package io.stateward.savepoint.row;

import io.stateward.common.Internal;
import java.util.function.Function;

/// A subset of a selection's rows that one thread reads.
@Internal
public final class RowSplit {
  private final long bytes;
  private final Function<Shortfall, RowCursor> opener;

  RowSplit(long bytes, Function<Shortfall, RowCursor> opener) {
    this.bytes = bytes;
    this.opener = opener;
  }

  /// The estimated number of stored bytes in the split.
  public long bytes() {
    return bytes;
  }

  /// Opens a cursor that records read errors in `shortfall` and continues.
  public RowCursor open(Shortfall shortfall) {
    return opener.apply(shortfall);
  }
}
