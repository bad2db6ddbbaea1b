/// Runs operations on a snapshot as parallel tasks.
///
/// A [SnapshotOperation] divides a snapshot into tasks with small results. [TaskRunner#LOCAL] runs
/// them on local threads, and `io.stateward.flink.batch.FlinkTaskRunner` as a Flink batch job.
@NullMarked
package io.stateward.savepoint.work;

import org.jspecify.annotations.NullMarked;
