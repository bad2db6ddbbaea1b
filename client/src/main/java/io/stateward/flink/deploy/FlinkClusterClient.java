package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/// A client for the cluster-level resources of Flink's REST API.
public final class FlinkClusterClient {
  private final FlinkRestClient rest;
  private final boolean embedded;

  FlinkClusterClient(URI address, boolean embedded) {
    this(new FlinkRestClient(address, new Configuration()), embedded);
  }

  FlinkClusterClient(FlinkRestClient rest, boolean embedded) {
    this.rest = rest;
    this.embedded = embedded;
  }

  /// The REST endpoint.
  public URI address() {
    return rest.address();
  }

  /// Lists the jobs in `/jobs/overview`, including the terminated jobs that the cluster retains.
  /// Returns an empty list for an embedded cluster that has exited.
  public List<JobSummary> listJobs() throws JobException, InterruptedException {
    JsonNode jobArray;
    try {
      jobArray = rest.get("/jobs/overview").path("jobs");
    } catch (ClusterUnreachableException e) {
      if (embedded && e.isConnectionRefused()) {
        return List.of();
      }
      throw e;
    } catch (FlinkRestClient.TlsRequiredException e) {
      throw embedded
          ? new JobException(
              "the key store of the embedded Flink at %s is missing from the run directory\nThat cluster recreates it within a minute."
                  .formatted(rest),
              e)
          : e;
    }
    if (!jobArray.isArray()) {
      throw rest.newInvalidResponseException("missing array 'jobs'");
    }
    var jobs = new ArrayList<JobSummary>();
    for (JsonNode job : jobArray) {
      jobs.add(JobSummary.of(job));
    }
    return jobs;
  }

  /// Flink's version, such as `2.3.0`.
  String fetchVersion() throws JobException, InterruptedException {
    JsonNode version = rest.get("/config").path("flink-version");
    if (!version.isTextual()) {
      throw rest.newInvalidResponseException("missing field 'flink-version'");
    }
    return version.asText();
  }

  /// The JobManager's configuration.
  Configuration fetchConfiguration() throws JobException, InterruptedException {
    var settings = new Configuration();
    for (JsonNode setting : rest.get("/jobmanager/config")) {
      settings.setString(setting.path("key").asText(), setting.path("value").asText());
    }
    return settings;
  }

  boolean isEmbedded() {
    return embedded;
  }

  FlinkRestClient rest() {
    return rest;
  }
}
