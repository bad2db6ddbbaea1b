/// Submits jobs to clusters, and controls them.
///
/// A [DeploymentTarget] is either an existing cluster ([RemoteTarget]) or a set of embedded
/// clusters ([EmbeddedTarget]). An [EmbeddedCluster] is sized for one job and runs until that job
/// terminates, in this process or in a [DetachedCluster] process. Other processes find it through
/// the [EmbeddedClusterRegistry]. Access is restricted to its user: see [EmbeddedTls],
/// [InProcessCollectSink] and [EmbeddedWebInterface].
///
/// A [HighAvailabilityTarget] is a cluster whose address is resolved by [ZooKeeperHaReader] or
/// [YarnApplicationClient]. A [YarnTarget] also starts applications, which a [Lease] keeps alive
/// while they have no job.
///
/// For every target, [FlinkClusterClient] and [JobController] use the REST API, which is the same
/// across Flink versions. [JobLauncher] runs a program on a target.
///
/// A [PreparedJob] is a job that is ready for submission; for another Flink release it is an
/// [UploadedJarJob]. In an upgrade, [UpgradeVerifier] starts it. [JobStateResolver] determines the
/// job state on which a deletion, an upgrade or a rollback depends.
@NullMarked
package io.stateward.flink.deploy;

import org.jspecify.annotations.NullMarked;
