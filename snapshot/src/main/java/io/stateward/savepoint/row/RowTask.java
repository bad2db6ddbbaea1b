package io.stateward.savepoint.row;

import io.stateward.common.Internal;
import java.io.Serializable;

/// A function of one partition of a row selection. It may run in another process, and be retried.
@Internal
public interface RowTask<T extends Serializable> extends Serializable {
  T run(Rows partition, Shortfall shortfall);

  /// Whether it needs DuckDB.
  default boolean usesSql() {
    return false;
  }
}
