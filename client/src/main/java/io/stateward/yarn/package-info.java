/// Flink on YARN, through Flink's own deployment code.
///
/// [YarnCluster] is the client: it finds applications, and starts them with this installation's
/// libraries, under the configuration that [YarnConfigurationDefaults] completes.
///
/// Flink 2 has sessions, and applications that run `main` on the cluster. A job that has been
/// checked must be the job that runs, so here `main` runs on the client, as it did under `-m
/// yarn-cluster`. A per-job application is therefore a session that shuts down when idle:
/// [PerJobEntrypoint] starts it, and [PerJobDispatcher] ends it.
@NullMarked
package io.stateward.yarn;

import org.jspecify.annotations.NullMarked;
