package io.stateward.flink.deploy;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.type.TypeReference;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/// The entry point of a [DetachedCluster]. It exits once its standard input is closed and its job
/// has terminated.
final class DetachedClusterMain {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

  /// Delay before shutdown, so that a client can fetch the job's terminal state.
  private static final Duration SHUTDOWN_DELAY = Duration.ofSeconds(1);

  private DetachedClusterMain() {}

  /// `args` holds the registry directory and the cluster name.
  @SuppressWarnings("CatchAndPrintStackTrace") // Standard error is this process's log.
  static void main(String[] args) {
    try {
      runCluster(new EmbeddedClusterRegistry(Path.of(args[0])), args[1]);
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void runCluster(EmbeddedClusterRegistry registry, String name) throws Exception {
    var parentInput = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Map<String, String> settings =
        new ObjectMapper().readValue(parentInput.readLine(), new TypeReference<>() {});
    try (var cluster = EmbeddedCluster.start(name, Configuration.fromMap(settings), registry)) {
      parentInput.transferTo(Writer.nullWriter());
      while (cluster.hasActiveJob()) {
        Thread.sleep(POLL_INTERVAL);
      }
      Thread.sleep(SHUTDOWN_DELAY);
    }
  }
}
