/// Keyed state with a time to live, on RocksDB. This package has the types that all layers share.
///
/// The layers, from top to bottom:
///
/// - `typed`: value, list and map state and first-row deduplication, for programs without Flink;
/// - `store`: the TTL rules for each kind of state, and the store that assembles the layers;
/// - `cache`: the off-heap write-back cache;
/// - `rocks`: RocksDB, and expiry during its compactions.
///
/// The last two implement the interfaces of `table`. Only this package and `typed` are public API.
@NullMarked
package io.stateward.state;

import org.jspecify.annotations.NullMarked;
