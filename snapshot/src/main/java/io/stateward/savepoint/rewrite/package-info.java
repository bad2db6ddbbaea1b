/// Writes an edited copy of a snapshot, and never modifies the original.
///
/// [Edits] specifies the changes, and [RewritePlan] resolves their selectors into an [OperatorPlan]
/// for each operator. Edits of single rows are [RowEdit]s. Each raw record passes from a cursor
/// through a [RecordVerifier] and a [RecordEditor], which applies them, to a [KeyedWriter]. A new
/// max parallelism adds a [KeyGroupExternalSorter] before the writer. [RewriteExecution] splits
/// this work into tasks. A [SavepointDirectory] publishes `_metadata` last; a dry run executes the
/// same code and discards the output.
///
/// An [OperatorRewrite] gives an operator's state a new schema. After the row edits, a
/// [RecordConverter] converts each record for each [StateRewrite] that it supplies. Records whose
/// keys change are sorted, and a [CollisionResolver] merges or rejects those that became equal.
///
/// An [ImportScan] reads imported files on several threads, and a [RowEncoder] encodes each row. A
/// [KeyGroupPartitioner] sorts these records with the stored ones, and an [ImportMerger] combines
/// those with equal keys.
@NullMarked
package io.stateward.savepoint.rewrite;

import org.jspecify.annotations.NullMarked;
