/// Runs snapshot operations as Flink batch jobs.
///
/// [FlinkTaskRunner] submits the job, in which each subtask is a [TaskExecutionFunction].
/// [TaskLibraries] lists the jars that are shipped with the job.
@NullMarked
package io.stateward.flink.batch;

import org.jspecify.annotations.NullMarked;
