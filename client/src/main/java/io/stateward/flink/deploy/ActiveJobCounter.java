package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.MetricOptions;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/// Counts a cluster's jobs that have not ended, including those whose JobMaster does not respond.
///
/// `/jobs`, `/jobs/overview` and `/overview` all skip such a job. `/applications/overview`, new in
/// Flink 2.3, fails instead. The metric `numRunningJobs` is the size of the Dispatcher's registry,
/// and exists in every release, but is served from a cache.
final class ActiveJobCounter {
  private static final String COUNT_METRIC = "numRunningJobs";

  /// The two JVM metrics change between any two fetches, which shows that the cache was refreshed.
  private static final String METRICS_RESOURCE =
      "/jobmanager/metrics?get="
          + COUNT_METRIC
          + ",Status.JVM.CPU.Time,Status.JVM.Memory.Heap.Used";

  private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(20);

  private ActiveJobCounter() {}

  static int countJobs(FlinkClusterClient cluster) throws JobException, InterruptedException {
    JsonNode applications;
    try {
      applications = cluster.rest().get("/applications/overview").path("applications");
    } catch (ClusterUnreachableException e) {
      throw e;
    } catch (JobException _) {
      return readCountMetric(cluster);
    }
    if (!applications.isArray()) {
      throw cluster.rest().newInvalidResponseException("missing array 'applications'");
    }
    int jobCount = 0;
    for (JsonNode application : applications) {
      JsonNode countsByState = application.path("jobs");
      if (countsByState.isEmpty() && !JobSummary.isTerminal(application.path("status").asText())) {
        // The application has not yet submitted or recovered its job.
        jobCount++;
      }
      for (Map.Entry<String, JsonNode> count : countsByState.properties()) {
        jobCount += JobSummary.isTerminal(count.getKey()) ? 0 : count.getValue().asInt();
      }
    }
    return jobCount;
  }

  private static int readCountMetric(FlinkClusterClient cluster)
      throws JobException, InterruptedException {
    Duration interval =
        cluster.fetchConfiguration().get(MetricOptions.METRIC_FETCHER_UPDATE_INTERVAL);
    Deadline deadline = Deadline.after(interval.plus(FETCH_TIMEOUT));
    JsonNode cached = cluster.rest().get(METRICS_RESOURCE);
    return Poller.pollUntil(() -> {
      JsonNode metrics = cluster.rest().get(METRICS_RESOURCE);
      for (JsonNode metric : metrics) {
        if (metric.path("id").asText().equals(COUNT_METRIC) && !metrics.equals(cached)) {
          return Optional.of(metric.path("value").asInt(Integer.MAX_VALUE));
        }
      }
      if (interval.isZero() || deadline.isExpired()) {
        throw new JobException(
            "%s reports no current %s metric, so its job list may be incomplete (%s is %d ms)"
                .formatted(
                    cluster.rest(),
                    COUNT_METRIC,
                    MetricOptions.METRIC_FETCHER_UPDATE_INTERVAL.key(),
                    interval.toMillis()));
      }
      return Optional.empty();
    });
  }
}
