/// Maintenance of snapshot storage: [SnapshotListing] lists, [CopySnapshot] copies, and
/// [ExpireSnapshots], [DeleteOrphanFiles] and [DeleteSnapshot] delete.
///
/// A [SnapshotDirectoryScanner] scans directories, classifies them by [CheckpointFileNames], and
/// reduces each `_metadata` to its [FileReference]s. [DirectoryListingCache] checks that those
/// files exist, with one listing for each directory. On an object store, an [EntropyPattern] maps
/// randomized paths to their snapshot.
///
/// Each deletion creates a [DeletionOperation], whose [DeletionPlan] is previewed or applied. All
/// share the same rules: [DeletionScope] selects the directories to scan for references and throws
/// if the scan is incomplete, [FileReferenceIndex] finds the snapshots that reference a file, and
/// [DeletionExecutor] deletes in an order that is safe to interrupt.
@NullMarked
package io.stateward.savepoint.housekeeping;

import org.jspecify.annotations.NullMarked;
