package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.CrossVersionJar;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.ProgramSource;
import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.jspecify.annotations.Nullable;

/// A jar on a cluster of another Flink release, which cannot deserialize a locally planned job. The
/// JobManager runs its `main`, so a check plans it a second time, under the cluster's settings.
final class UploadedJarJob implements PreparedJob {
  /// Deployment and restore keys, which are removed from the configuration that is sent with the
  /// job.
  private static final Pattern EXCLUDED_KEYS =
      Pattern.compile(
          "(rest|web|blob|jobmanager|taskmanager|high-availability|security|env|flink\\.hadoop)\\b.*"
              + "|execution\\.(target|attached|shutdown-on-attached-exit)"
              + "|execution\\.(savepoint|state-recovery)\\.(path|ignore-unclaimed-state)");

  private final FlinkClusterClient cluster;
  private final String release;
  private final ProgramSource source;
  private final CrossVersionJar jar;
  private final Optional<FlinkHome> flinkHome;
  private final String resource;
  private final JobController job;
  private volatile boolean sent;
  private @Nullable JobDescription outline;

  private UploadedJarJob(
      FlinkClusterClient cluster,
      String release,
      ProgramSource source,
      CrossVersionJar jar,
      Optional<FlinkHome> flinkHome,
      String jarId) {
    this.cluster = cluster;
    this.release = release;
    this.source = source;
    this.jar = jar;
    this.flinkHome = flinkHome;
    resource = "/jars/" + jarId;
    job = new JobController(cluster, new JobID().toHexString());
  }

  /// @param release the cluster's Flink release
  /// @param flinkHome the Flink installation that plans the jar; empty for this process's Flink
  static UploadedJarJob upload(
      FlinkClusterClient cluster,
      String release,
      ProgramSource source,
      Configuration configuration,
      Optional<FlinkHome> flinkHome)
      throws IOException, InterruptedException {
    String clusterDescription = "the cluster at " + cluster.rest() + " runs Flink " + release;
    if (source.isSql()) {
      throw new JobException(
          "%s, and SQL scripts can be submitted only to Flink %s\nUse a jar, or that Flink's SQL client."
              .formatted(clusterDescription, FlinkHome.getBundledRelease()));
    }
    BackendInstallationCheck.requireInstalled(cluster, release, configuration);
    CrossVersionJar jar = CrossVersionJar.open(source, configuration);
    try {
      if (!jar.configuration().getOptional(PipelineOptions.JARS).orElse(List.of()).isEmpty()) {
        throw new JobException(
            clusterDescription
                + ", which takes a single jar\nPass "
                + Remedy.Hint.PROGRAM_CLASS_PATH.format()
                + " a file: or http: URL that is accessible on every node.");
      }
      String uploadedPath =
          cluster.rest().uploadJar("/jars/upload", jar.file()).path("filename").asText();
      return new UploadedJarJob(
          cluster, release, source, jar, flinkHome, uploadedPath.replaceFirst(".*[/\\\\]", ""));
    } catch (IOException | InterruptedException | RuntimeException e) {
      jar.close();
      if (String.valueOf(e.getMessage()).contains("Not found: /jars")) {
        throw new JobException(
            clusterDescription
                + " and does not accept jar uploads\nSet web.submit.enable on the cluster.",
            e);
      }
      throw e;
    }
  }

  @Override
  public String jobId() {
    return job.id();
  }

  @Override
  public Configuration configuration() {
    return jar.configuration();
  }

  @Override
  public Optional<String> findRestorePath() {
    return configuration().getOptional(StateRecoveryOptions.SAVEPOINT_PATH);
  }

  @Override
  public JobDescription describeJob() throws IOException, InterruptedException {
    if (outline == null) {
      JobDescription planned = jar.describeJob(flinkHome, cluster.fetchConfiguration());
      Optional<String> path =
          planned.toConfiguration().getOptional(StateRecoveryOptions.SAVEPOINT_PATH);
      if (!path.equals(findRestorePath())) {
        throw new JobException(
            "the program or the cluster sets a snapshot of its own, which on this Flink would"
                + " override the one that is checked\nRemove that setting, and use "
                + Remedy.Hint.RESTORE_SNAPSHOT.format()
                + ".");
      }
      // The program or the cluster may select the backend too.
      BackendInstallationCheck.requireInstalled(cluster, release, planned.toConfiguration());
      outline = planned;
    }
    return outline;
  }

  @Override
  public JobController start(SavepointRestoreSettings restore)
      throws JobException, InterruptedException {
    Map<String, String> settings = new HashMap<>(configuration().toMap());
    settings.keySet().removeIf(key -> EXCLUDED_KEYS.matcher(key).matches());
    var body = new HashMap<String, Object>();
    body.put("jobId", job.id());
    body.put("programArgsList", source.arguments());
    body.put("flinkConfiguration", settings);
    Optional.ofNullable(source.mainClass()).ifPresent(main -> body.put("entryClass", main));
    configuration()
        .getOptional(CoreOptions.DEFAULT_PARALLELISM)
        .ifPresent(parallelism -> body.put("parallelism", parallelism));
    if (restore.restoreSavepoint()) {
      body.put("savepointPath", restore.getRestorePath());
      body.put("allowNonRestoredState", restore.allowNonRestoredState());
      body.put("claimMode", restore.getRecoveryClaimMode().name());
    }
    sent = true;
    try {
      cluster.rest().postWithLongTimeout(resource + "/run", body);
    } catch (ClusterUnreachableException e) {
      throw e;
    } catch (JobException e) {
      String reason = String.valueOf(e.getMessage());
      throw new JobException(
          "Flink did not accept the job: "
              + reason
              + BackendInstallationCheck.formatMissingJarHint(reason, release),
          e);
    }
    return job;
  }

  @Override
  public Optional<JobController> findSubmittedJob() {
    return sent ? Optional.of(job) : Optional.empty();
  }

  @Override
  public void close() {
    jar.close();
    try {
      cluster.rest().delete(resource);
    } catch (JobException _) {
      // The jar is deleted with the JobManager's temporary directory.
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
