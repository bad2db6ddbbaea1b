package io.stateward.flink.deploy;

import io.stateward.flink.job.ClusterUnreachableException;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.RootCauseFormatter;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/// Sends JSON requests to one JobManager's REST endpoint.
final class FlinkRestClient {
  private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(20);
  private static final long MAX_RESPONSE_BYTES = 256L << 20;
  private static final String JSON_TYPE = "application/json";
  private static final ObjectMapper JSON = new ObjectMapper();

  /// Timeout of a jar upload, or of running a program's `main` on the JobManager.
  private static final Duration LONG_REQUEST_TIMEOUT = Duration.ofHours(1);

  private static final RestHeaders HEADERS = RestHeaders.readEnvironment();
  private static final HttpClient PLAIN_CLIENT = newClientBuilder().build();

  private final URI address;
  private final Configuration security;
  private @Nullable HttpClient tlsClient;

  /// @param address the scheme, host and port, and any path prefix without a trailing slash
  /// @param security the TLS settings, for an `https` address
  FlinkRestClient(URI address, Configuration security) {
    this.address = address;
    this.security = security;
  }

  URI address() {
    return address;
  }

  boolean isSecure() {
    return address.getScheme().equals("https");
  }

  /// Loads the key stores eagerly instead of at the first request.
  void loadKeys() throws JobException {
    getHttpClient();
  }

  /// Sets this endpoint's address and TLS options in `settings`, for Flink's `RestClusterClient`.
  void configureClient(Configuration settings) {
    settings.keySet().stream()
        .filter(FlinkRestClient::isTlsKey)
        .toList()
        .forEach(settings::removeKey);
    security
        .toMap()
        .forEach((key, value) -> {
          if (isTlsKey(key)) {
            settings.setString(key, value);
          }
        });
    settings.set(SecurityOptions.SSL_REST_ENABLED, isSecure());
    settings.set(RestOptions.ADDRESS, address.getHost());
    settings.set(RestOptions.PORT, address.getPort());
    settings.set(RestOptions.PATH, address.getRawPath());
    settings.removeConfig(RestOptions.URL_PREFIX);
    // Flink's client takes the server name for TLS from these two.
    settings.set(JobManagerOptions.ADDRESS, address.getHost());
    settings.set(JobManagerOptions.PORT, address.getPort());
  }

  private static boolean isTlsKey(String key) {
    return key.startsWith("security.ssl.");
  }

  /// The host, the port and any path prefix, as messages show them.
  @Override
  public String toString() {
    return address.getAuthority() + address.getRawPath();
  }

  /// A request without TLS reached an endpoint that requires it.
  static final class TlsRequiredException extends JobException {
    private static final long serialVersionUID = 1L;

    TlsRequiredException(String message) {
      super(message);
    }
  }

  JsonNode get(String resource) throws JobException, InterruptedException {
    return sendRequest("GET", resource, "");
  }

  JsonNode post(String resource, Map<String, ?> body) throws JobException, InterruptedException {
    return sendRequest("POST", resource, JSON.valueToTree(body).toString());
  }

  void patch(String resource) throws JobException, InterruptedException {
    sendRequest("PATCH", resource, "");
  }

  void patch(String resource, Map<String, ?> body) throws JobException, InterruptedException {
    sendRequest("PATCH", resource, JSON.valueToTree(body).toString());
  }

  void delete(String resource) throws JobException, InterruptedException {
    sendRequest("DELETE", resource, "");
  }

  /// Sends a POST request with the timeout [#LONG_REQUEST_TIMEOUT].
  JsonNode postWithLongTimeout(String resource, Map<String, ?> body)
      throws JobException, InterruptedException {
    String json = JSON.valueToTree(body).toString();
    return sendRequest(
        "POST", resource, JSON_TYPE, BodyPublishers.ofString(json), LONG_REQUEST_TIMEOUT);
  }

  JsonNode uploadJar(String resource, Path jar) throws IOException, InterruptedException {
    String boundary = UUID.randomUUID().toString();
    String partHeader =
        "--%s\r\nContent-Disposition: form-data; name=\"jarfile\"; filename=\"job.jar\"\r\n\r\n"
            .formatted(boundary);
    BodyPublisher form =
        BodyPublishers.concat(
            BodyPublishers.ofString(partHeader),
            BodyPublishers.ofFile(jar),
            BodyPublishers.ofString("\r\n--" + boundary + "--\r\n"));
    return sendRequest(
        "POST", resource, "multipart/form-data; boundary=" + boundary, form, LONG_REQUEST_TIMEOUT);
  }

  private JsonNode sendRequest(String method, String resource, String body)
      throws JobException, InterruptedException {
    return sendRequest(
        method, resource, JSON_TYPE, BodyPublishers.ofString(body), RESPONSE_TIMEOUT);
  }

  private JsonNode sendRequest(
      String method, String resource, String contentType, BodyPublisher body, Duration timeout)
      throws JobException, InterruptedException {
    // A gateway may route only the paths of Flink's own client, which have the API version.
    String version = address.getRawPath().isEmpty() ? "" : "/v1";
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(address + version + resource))
            .method(method, body)
            .header("Content-Type", contentType);
    HEADERS.addTo(request);
    HttpResponse<String> response = executeRequest(request.build(), timeout);
    int status = response.statusCode();
    if (status / 100 == 3
        && response.headers().firstValue("Location").orElse("").startsWith("https:")
        && !isSecure()) {
      throw new TlsRequiredException(
          this + " requires TLS\nSet security.ssl.rest.enabled and security.ssl.rest.truststore.");
    }
    JsonNode responseJson;
    try {
      responseJson = JSON.readTree(response.body());
    } catch (JsonProcessingException _) {
      throw newUnexpectedResponseException(status, "HTTP " + status + ", not JSON");
    }
    if (status / 100 == 2) {
      return responseJson;
    }
    JsonNode errors = responseJson.path("errors");
    if (errors.isEmpty()) {
      throw newUnexpectedResponseException(status, "HTTP " + status);
    }
    var trace = new IOException(errors.get(errors.size() - 1).asText());
    String reason =
        RootCauseFormatter.formatRootCause(
            String.valueOf(trace.getMessage()).replace("<Exception on server side:\n", ""));
    throw status == 503 ? newUnreachableException(reason, trace) : new JobException(reason, trace);
  }

  private HttpResponse<String> executeRequest(HttpRequest request, Duration timeout)
      throws JobException, InterruptedException {
    var response =
        getHttpClient()
            .sendAsync(request, BodyHandlers.limiting(BodyHandlers.ofString(), MAX_RESPONSE_BYTES));
    try {
      return response.get(timeout.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw newUnreachableException("no response within " + timeout.toSeconds() + " s", e);
    } catch (ExecutionException e) {
      if (ExceptionUtils.findThrowable(e, UnresolvedAddressException.class).isPresent()) {
        throw newUnreachableException("unknown host", e);
      }
      if (ExceptionUtils.findThrowable(e, CertificateException.class).isPresent()) {
        throw new JobException(
            "the certificate of %s is not trusted: %s\nSee security.ssl.rest.truststore."
                .formatted(address.getAuthority(), RootCauseFormatter.formatRootCause(e)),
            e);
      }
      throw newUnreachableException(
          e.getCause() instanceof ConnectException
              ? "connection refused"
              : RootCauseFormatter.formatRootCause(e),
          e);
    } finally {
      response.cancel(true);
    }
  }

  private synchronized HttpClient getHttpClient() throws JobException {
    if (!isSecure()) {
      return PLAIN_CLIENT;
    }
    if (tlsClient == null) {
      tlsClient = newClientBuilder().sslContext(SslContextFactory.createContext(security)).build();
    }
    return tlsClient;
  }

  private static HttpClient.Builder newClientBuilder() {
    return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
  }

  private JobException newUnexpectedResponseException(int status, String detail) {
    return status == 401 || status == 403
        ? new JobException(
            "%s denied the request (HTTP %d)\nFLINK_REST_CLIENT_HEADERS adds headers, such as Authorization."
                .formatted(this, status))
        : newInvalidResponseException(detail);
  }

  JobException newInvalidResponseException(String detail) {
    return new JobException("%s is not a Flink REST endpoint (%s)".formatted(this, detail));
  }

  private ClusterUnreachableException newUnreachableException(String reason, Throwable cause) {
    return new ClusterUnreachableException(
        "cannot reach Flink at %s: %s\nCheck that the cluster is running, and verify its REST port%s."
            .formatted(this, reason, isSecure() ? " and the TLS settings" : ""),
        cause);
  }
}
