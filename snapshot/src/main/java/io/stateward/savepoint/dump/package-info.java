/// Writes rows as JSON Lines, CSV or Parquet.
///
/// [Dump] is the entry point. [OutputFile] commits a file atomically, and `PartitionedDumpWriter`
/// writes part files on workers. Parquet needs a [io.stateward.savepoint.row.SqlEngine].
@NullMarked
package io.stateward.savepoint.dump;

import org.jspecify.annotations.NullMarked;
