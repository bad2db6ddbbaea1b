/// Compares two snapshots. [SnapshotDiff] compares their operators, states and types. [RowDiff]
/// compares their rows, in bounded memory and independently of the stored order.
@NullMarked
package io.stateward.savepoint.diff;

import org.jspecify.annotations.NullMarked;
