/// Reads serialized records through one interface for all stored formats.
///
/// [RecordSplit#of] divides an operator's state into units of work, each of which opens a
/// [RecordCursor]. There is one cursor for each format: canonical, heap, RocksDB, raw keyed state
/// and operator state. All return keyed records in the canonical layout, so callers are independent
/// of the format.
@NullMarked
package io.stateward.savepoint.read;

import org.jspecify.annotations.NullMarked;
