/// The keyed store, over keys that the caller has already serialized.
///
/// [io.stateward.state.store.KeyedStore] combines the cache with RocksDB and provides tables.
/// `ValueRows`, `ListRows` and `MapRows` implement one kind of state on a table, and apply its TTL,
/// whose rules are in `Expiry`. Reads check expiry themselves, so results do not depend on
/// compaction.
///
/// Rows are stored as Flink stores them. With a TTL, the time of the last write, in eight bytes,
/// precedes each value, list element and map value.
@NullMarked
package io.stateward.state.store;

import org.jspecify.annotations.NullMarked;
