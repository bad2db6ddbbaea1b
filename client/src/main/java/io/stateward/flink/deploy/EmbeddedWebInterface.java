package io.stateward.flink.deploy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.UUID;
import javax.net.ssl.SSLContext;

/// A reverse proxy that gives a browser access to an embedded cluster without its TLS client key.
///
/// The first segment of the path is a random token, and a request without it gets HTTP 404. Flink's
/// pages use relative links, which keep the token. No CORS header is sent.
final class EmbeddedWebInterface implements AutoCloseable {
  private static final int NOT_FOUND = 404;
  private static final int BAD_GATEWAY = 502;

  private final HttpServer server;
  private final URI restAddress;
  private final HttpClient client;
  private final String tokenPath = "/" + UUID.randomUUID() + "/";

  private EmbeddedWebInterface(HttpServer server, URI restAddress, SSLContext tls) {
    this.server = server;
    this.restAddress = restAddress;
    this.client =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).sslContext(tls).build();
  }

  static EmbeddedWebInterface start(URI restAddress, SSLContext tls) throws IOException {
    InetAddress loopback = InetAddress.ofLiteral(EmbeddedClusterRegistry.LOOPBACK);
    var server = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
    var proxy = new EmbeddedWebInterface(server, restAddress, tls);
    server.setExecutor(Thread::startVirtualThread);
    server.createContext("/", proxy::handleRequest);
    server.start();
    return proxy;
  }

  URI getUrl() {
    return EmbeddedClusterRegistry.createLoopbackUri(server.getAddress().getPort())
        .resolve(tokenPath);
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      String target = exchange.getRequestURI().toString();
      if (!startsWithToken(target)) {
        exchange.sendResponseHeaders(NOT_FOUND, -1);
        return;
      }
      HttpResponse<InputStream> response;
      try {
        response = forwardRequest(exchange, target.substring(tokenPath.length()));
      } catch (IOException | InterruptedException _) {
        exchange.sendResponseHeaders(BAD_GATEWAY, -1);
        return;
      }
      try (InputStream body = response.body()) {
        response
            .headers()
            .firstValue("Content-Type")
            .ifPresent(type -> exchange.getResponseHeaders().set("Content-Type", type));
        exchange.getResponseHeaders().set("Referrer-Policy", "no-referrer");
        exchange.sendResponseHeaders(response.statusCode(), 0);
        body.transferTo(exchange.getResponseBody());
      }
    }
  }

  /// Compares in constant time.
  private boolean startsWithToken(String target) {
    String prefix = target.substring(0, Math.min(target.length(), tokenPath.length()));
    return MessageDigest.isEqual(
        tokenPath.getBytes(StandardCharsets.UTF_8), prefix.getBytes(StandardCharsets.UTF_8));
  }

  private HttpResponse<InputStream> forwardRequest(HttpExchange exchange, String resource)
      throws IOException, InterruptedException {
    byte[] body = exchange.getRequestBody().readAllBytes();
    var request =
        HttpRequest.newBuilder(URI.create(restAddress + "/" + resource))
            .method(exchange.getRequestMethod(), BodyPublishers.ofByteArray(body));
    String contentType = exchange.getRequestHeaders().getFirst("Content-Type");
    if (contentType != null) {
      request.header("Content-Type", contentType);
    }
    return client.send(request.build(), BodyHandlers.ofInputStream());
  }

  @Override
  public void close() {
    server.stop(0);
    client.shutdownNow();
  }
}
