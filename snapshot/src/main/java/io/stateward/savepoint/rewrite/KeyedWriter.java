package io.stateward.savepoint.rewrite;

import java.io.IOException;

/// Writes one subtask's keyed records in one layout. They must be sorted by key group.
interface KeyedWriter extends RecordSink {
  /// Ends the last key group.
  void finish() throws IOException;
}
