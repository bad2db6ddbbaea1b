/// Reads a RocksDB database directly from a snapshot's files, in pure Java.
///
/// Native RocksDB requires a local copy of the files, and a corrupt file can crash the process.
/// [ManifestReader] determines the live SST files, [SstCursor] iterates over a sorted run block by
/// block, and [ColumnFamilyCursor] merges the runs of a column family, applying deletions, range
/// deletions and Flink's list-append operands. The manifest's format is that of RocksDB's
/// `db/version_edit.h`.
@NullMarked
package io.stateward.savepoint.rocksdb;

import org.jspecify.annotations.NullMarked;
