/// Serves cache misses by reading a table's SST files directly.
///
/// A RocksDB read pays for a memtable, a block cache and an index in every file, and an iterator
/// cannot skip the files that lack a map. Behind the write-back cache all rows are in SST files, so
/// [io.stateward.state.lookup.TableReader] reads those itself: one `pread` for each file that has
/// the key or the group.
///
/// A `FileSet` is the table's files at one time. A compaction does not change the rows, and an open
/// file outlives its deletion, so the set must be replaced only after an ingestion. Each
/// `IndexedFile` has its `BlockIndex` in native memory, and a `FileFilter` of its keys or groups
/// once reads that found nothing justify one. [io.stateward.state.lookup.LookupMemory] takes their
/// memory from RocksDB's block cache.
///
/// RocksDB serves every read that this package cannot: under a range deletion, of a file in an
/// unknown format, after a read error, or of a table whose indexes do not fit in memory.
@NullMarked
package io.stateward.state.lookup;

import org.jspecify.annotations.NullMarked;
