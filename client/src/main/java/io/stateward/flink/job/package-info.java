/// Turns a jar or a SQL script into job plans.
///
/// A [Program] runs as it would under Flink's client, except that each job is passed to a
/// [JobPlanHandler] as a [JobPlan], which can be inspected ([JobOperator]), modified or rejected
/// before submission. [OptionValidator] rejects invalid settings before the program starts.
/// Failures are thrown as [JobException], with the root cause that [RootCauseFormatter] extracts
/// from Flink's exception.
///
/// A restore check reads a [JobDescription]. For a [CrossVersionJar], a [ChildJvmTask] produces it
/// with the libraries of [FlinkHome].
@NullMarked
package io.stateward.flink.job;

import org.jspecify.annotations.NullMarked;
