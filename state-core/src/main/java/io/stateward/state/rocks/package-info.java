/// RocksDB, with the layout of Flink's RocksDB backend: one column family for each table, and lists
/// as comma-joined merge operands.
///
/// [io.stateward.state.rocks.RocksStore] is one database and [io.stateward.state.rocks.RocksTable]
/// one column family. The code uses only the API that `rocksdbjni` and Flink's `frocksdbjni` share.
/// There is no write-ahead log: rows are durable once they are in an SST file.
@NullMarked
package io.stateward.state.rocks;

import org.jspecify.annotations.NullMarked;
