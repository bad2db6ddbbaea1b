/// A snapshot's state as decoded rows: one for each value, list element, map entry or timer.
///
/// The entry point is [Rows], which selects rows and streams them as [Row] objects. A selection is
/// a list of [RowSplit]s that threads can read in parallel, each through a [RowCursor] whose
/// [Cell]s are decoded on demand into the caller's sink. Read and decode errors are recorded in a
/// [Shortfall].
@NullMarked
package io.stateward.savepoint.row;

import org.jspecify.annotations.NullMarked;
