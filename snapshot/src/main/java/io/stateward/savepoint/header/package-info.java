/// The headers of state files, which name each [State] and hold its serializer snapshots.
///
/// `_metadata` contains neither. A [StateHeader] starts every keyed and operator state stream, and
/// is a separate file for a RocksDB database. [TimerService] is the header in raw keyed state.
@NullMarked
package io.stateward.savepoint.header;

import org.jspecify.annotations.NullMarked;
