package io.stateward.flink.deploy;

import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;

/// The configuration keys that apply to a cluster's processes, hosts and services rather than to a
/// job. An embedded cluster ignores them, including their deprecated keys.
final class ClusterOnlySettings {
  private static final Pattern CLUSTER_KEY =
      compilePrefixes(
          // Processes, with their addresses, ports and memory
          "jobmanager|taskmanager|resourcemanager|slotmanager|minicluster|cluster|process",
          "rest|web|blob|jmx|queryable-state|query|scheduler-mode|external-resources?",
          "env\\.(java|log|pid|ssh)|containerized|kubernetes|yarn",
          // High availability and archives
          "high-availability|recovery|zookeeper|historyserver|jobstore",
          "(job|application)-result-store|completed-application-store",
          "execution\\.batch\\.job-recovery",
          // TLS, and the tokens that one process obtains for the others
          "security\\.(ssl|delegation)|(pekko|akka)\\.ssl",
          // Plugins and services that are installed on the cluster
          "(metrics|traces|events)\\.reporters?|shuffle-service-factory",
          "state\\.(backend\\.)?changelog|dstl",
          // Local directories
          "io\\.tmp\\.dirs|execution\\.checkpointing\\.local-backup\\.dirs",
          "state\\.backend\\.(rocksdb|forst)\\.(localdir|local-dir|checkpointdir|log\\.dir)");

  /// Keys that match [#CLUSTER_KEY] but are kept, because they configure job scheduling and
  /// execution.
  private static final Pattern JOB_KEY =
      compilePrefixes(
          "jobmanager\\.(scheduler|adaptive-scheduler|adaptive-batch-scheduler|execution|partition)",
          "taskmanager\\.(numberOfTaskSlots|runtime|load-balance|memory\\.managed)",
          "taskmanager\\.network\\.(memory\\.buffer-debloat|compression|adaptive-partitioner)",
          "cluster\\.io-pool|web\\.checkpoints|rest\\.flamegraph",
          "rest\\.(client|server)\\.max-content-length");

  private ClusterOnlySettings() {}

  static void removeFrom(Configuration settings) {
    for (String key : settings.keySet()) {
      if (CLUSTER_KEY.matcher(key).matches() && !JOB_KEY.matcher(key).matches()) {
        settings.removeKey(key);
      }
    }
  }

  private static Pattern compilePrefixes(String... prefixes) {
    return Pattern.compile("(" + String.join("|", prefixes) + ")(\\..*)?");
  }
}
