/// The write-back cache. Rows are stored off-heap, and a background thread writes them to RocksDB
/// in sorted batches.
///
/// ```
///   head            flushed          frozen            tail
///    |  in RocksDB too |  being written |  changed in place |
/// ```
///
/// Every cached row is a `LogEntry` in one `CacheLog`. Entries after `frozen` are updated in place;
/// an update to an older one appends a new entry. So a checkpoint only advances `frozen` to the
/// tail, and the `Flusher` sorts the frozen range into SST files while the caller continues. Memory
/// is reclaimed at the head, where the `Evictor` evicts entries or copies them to the tail.
///
/// A `HashIndex` finds a value or a list. For maps and timers it finds the group's `GroupIndex`, a
/// sorted array of its entries, or a root over several such directories. A `RowHintTable` avoids
/// most searches of a large group for a row that was used recently.
///
/// Two invariants avoid most reads and writes of files. A table or directory is *complete* while
/// the cache has all its rows, so a miss means that the key is absent. An entry is *fresh* while
/// neither RocksDB nor the frozen range has its key, so deleting it needs no tombstone. Other
/// misses go to a [io.stateward.state.lookup.TableReader].
///
/// The monitor of the `WriteBackCache` guards all of these. The writer thread never acquires it.
@NullMarked
package io.stateward.state.cache;

import org.jspecify.annotations.NullMarked;
