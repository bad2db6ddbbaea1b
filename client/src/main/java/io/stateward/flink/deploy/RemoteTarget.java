package io.stateward.flink.deploy;

import io.stateward.flink.job.ConfigurationErrors;
import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.RootCauseFormatter;
import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.RestOptions;

/// A session cluster at a known address.
final class RemoteTarget extends DeploymentTarget {
  private static final int MAX_PORT = 65_535;
  private static final Pattern URL_PATH =
      Pattern.compile("(?!.*://)([\\w/.~!$&'()*+,;=:@-]|%\\p{XDigit}{2})*");

  private final FlinkClusterClient cluster;

  private RemoteTarget(URI address, Configuration configuration) {
    cluster = new FlinkClusterClient(new FlinkRestClient(address, configuration), false);
  }

  /// The cluster at `HOST:PORT`, or at an `http` or `https` URL with a port.
  ///
  /// The path prefix is the first that is set of `rest.path`, the address's own path, and
  /// `rest.url-prefix`. As Flink documents, the last does not apply under high availability.
  static RemoteTarget fromAddress(String address, Configuration configuration) {
    try {
      var uri = new URI(address.contains("://") ? address.strip() : "http://" + address.strip());
      boolean secure = "https".equals(uri.getScheme());
      if ((secure || "http".equals(uri.getScheme()))
          && uri.getHost() != null
          && uri.getPort() > 0
          && uri.getPort() <= MAX_PORT) {
        String scheme = secure || SslContextFactory.isEnabled(configuration) ? "https" : "http";
        String origin = scheme + "://" + uri.getHost() + ":" + uri.getPort();
        return new RemoteTarget(URI.create(origin + choosePath(uri, configuration)), configuration);
      }
    } catch (URISyntaxException _) {
      // Reported below, like any other malformed address.
    }
    throw new InvalidTargetException(
        "'" + address + "' is not the HOST:PORT of a cluster's REST endpoint, as in flink-jm:8081");
  }

  private static String choosePath(URI address, Configuration configuration) {
    String path = readPath(configuration, RestOptions.PATH);
    if (path.isEmpty()) {
      path = normalizePath(address.getRawPath());
    }
    if (path.isEmpty()
        && configuration.get(HighAvailabilityOptions.HA_MODE).equalsIgnoreCase("none")) {
      path = readPath(configuration, RestOptions.URL_PREFIX);
    }
    return path;
  }

  private static String readPath(Configuration configuration, ConfigOption<String> option) {
    String value = configuration.get(option);
    if (!URL_PATH.matcher(value).matches()) {
      throw new InvalidTargetException(
          ConfigurationErrors.format(option.key(), value, "expected a URL path such as /flink/"));
    }
    return normalizePath(value);
  }

  /// `path` with one leading slash and no trailing one, or empty for the root.
  private static String normalizePath(String path) {
    return ("/" + path).replaceFirst("^/+", "/").replaceFirst("/+$", "");
  }

  static RemoteTarget fromConfiguration(Configuration configuration) {
    String host =
        configuration
            .getOptional(RestOptions.ADDRESS)
            .orElseThrow(() ->
                new InvalidTargetException(
                    "the configuration is for a cluster, but has no rest.address\n"
                        + "Specify the cluster with %s, or use %s."
                            .formatted(
                                Remedy.Hint.CLUSTER_ADDRESS.format(),
                                new Remedy.SelectTarget("local").format())));
    int port;
    try {
      port = configuration.get(RestOptions.PORT);
    } catch (IllegalArgumentException e) {
      throw new InvalidTargetException(RootCauseFormatter.formatRootCause(e));
    }
    if (port <= 0 || port > MAX_PORT) {
      throw new InvalidTargetException(
          ConfigurationErrors.format(
              RestOptions.PORT.key(), String.valueOf(port), "expected 1 to " + MAX_PORT));
    }
    return fromAddress(
        (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port,
        configuration);
  }

  @Override
  List<FlinkClusterClient> listClusters() {
    return List.of(cluster);
  }

  @Override
  Optional<FlinkClusterClient> findSessionCluster() {
    return Optional.of(cluster);
  }

  @Override
  void checkReady() throws IOException, InterruptedException {
    Optional<String> clusterRelease = findDifferentRelease();
    if (clusterRelease.isPresent()) {
      throw new JobException(
          "%s runs Flink %s, and this job can be submitted only to Flink %s"
              .formatted(this, clusterRelease.get(), FlinkHome.getBundledRelease()));
    }
  }

  @Override
  ClusterHandle acquireCluster(JobPlan plan, boolean detached) {
    return () -> cluster;
  }

  @Override
  String getJobNotFoundHint() {
    return new Remedy.ListClusterJobs(cluster.rest().toString()).format() + " shows its jobs.";
  }

  @Override
  public String toString() {
    return "the cluster at " + cluster.rest();
  }
}
