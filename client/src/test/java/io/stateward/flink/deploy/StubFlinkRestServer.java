package io.stateward.flink.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/// A stub REST endpoint with one job and configurable responses.
final class StubFlinkRestServer implements AutoCloseable {
  static final String JOB = "0123456789abcdef0123456789abcdef";

  /// The response value that closes the connection without a response.
  static final String DROP = "";

  static final String JOB_NOT_FOUND =
      "{'errors': ['org.apache.flink.runtime.messages.FlinkJobNotFoundException: Could not find']}";

  volatile String state = "RUNNING";
  volatile int runningTaskCount = 1;
  volatile long lastModification = 1;

  /// Whether `/jobs/overview` includes the job.
  volatile boolean listed = true;

  private final Map<String, UnaryOperator<String>> handlers = new ConcurrentHashMap<>();
  private final HttpServer server;

  StubFlinkRestServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::handleRequest);
    server.start();
    stubRequest(
        "GET /jobs/overview", _ -> "{'jobs': [" + (listed ? formatOverviewEntry() : "") + "]}");
    stubRequest("GET /jobs/" + JOB + "/status", _ -> "{'status': '" + state + "'}");
    stubRequest(
        "GET /applications/overview",
        _ -> "{'applications': [{'status': '%s', 'jobs': {'%1$s': 1}}]}".formatted(state));
    stubRequest(
        "GET /jobmanager/config", _ -> "[{'key': 'web.refresh-interval', 'value': '1 ms'}]");
    stubRequest("GET /jobs/" + JOB + "/exceptions", _ -> "{}");
  }

  /// Registers `handler`, which maps a request body to a response, for the requests that start with
  /// `request` (`METHOD /path`). In the response, `'` is replaced by `"`, and `errors` sets the
  /// status to 404.
  void stubRequest(String request, UnaryOperator<String> handler) {
    handlers.put(request, handler);
  }

  JobController createJobController() {
    return new JobController(
        new FlinkClusterClient(
            EmbeddedClusterRegistry.createLoopbackUri(server.getAddress().getPort()), false),
        JOB);
  }

  private String formatOverviewEntry() {
    return "{'jid': '%s', 'state': '%s', 'last-modification': %d, 'tasks': {'total': 1, 'running': %d}}"
        .formatted(JOB, state, lastModification, runningTaskCount);
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      String request = exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      String response =
          handlers.entrySet().stream()
              .filter(entry -> request.startsWith(entry.getKey()))
              .findFirst()
              .map(entry -> entry.getValue().apply(body))
              .orElse("{'errors': ['Not found']}");
      if (!response.equals(DROP)) {
        byte[] bytes = response.replace('\'', '"').getBytes(UTF_8);
        exchange.sendResponseHeaders(response.contains("errors") ? 404 : 200, bytes.length);
        exchange.getResponseBody().write(bytes);
      }
    }
  }
}
