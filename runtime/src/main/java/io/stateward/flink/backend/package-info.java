/// The state backend: Flink's keyed-state interfaces over `state-core`'s store.
///
/// - `StatewardBackend` reads the configuration and builds a `KeyedBackend` for each keyed
///   operator.
/// - `StateRegistry` tracks each state's serializers and table, and migrates it when they change.
/// - `FlinkValueState` and the other states convert Flink's current key and namespace into bytes,
///   and delegate the rest, including the TTL, to the store. `TimerPartition` does the same for
///   timers.
/// - `NativeSnapshots` and `CanonicalSnapshot` write snapshots, and `Restore` reads them.
///
/// Rows and state handles are those of Flink's own RocksDB backend, so each restores the other's
/// snapshots.
@NullMarked
package io.stateward.flink.backend;

import org.jspecify.annotations.NullMarked;
