/// The compactions that Stateward schedules in addition to RocksDB's own.
///
/// A compaction rewrites its input, and the next incremental checkpoint uploads the output. So one
/// is started only if it reclaims space or saves reads in proportion to that cost.
///
/// One [io.stateward.state.compaction.CompactionThread] for each store polls a
/// [io.stateward.state.compaction.TableCompactor] for each table. `CompactionTriggerPolicy` decides
/// when level 0 has too many files, and `SizeTieredPicker` which of them to merge.
///
/// For a table with a TTL, `TimeWindowPicker` keeps rows of similar age in separate files, and
/// `ExpiredFilePicker` finds the files in which enough has expired. Both estimate a file's contents
/// from a `WriteTimeSample`.
@NullMarked
package io.stateward.state.compaction;

import org.jspecify.annotations.NullMarked;
