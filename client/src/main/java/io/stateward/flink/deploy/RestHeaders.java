package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.net.http.HttpRequest;
import java.util.List;
import org.apache.flink.client.ClientUtils;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.runtime.rest.HttpHeader;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.DefaultHttpHeaders;

/// The headers in `FLINK_REST_CLIENT_HEADERS`. Flink's client, which submits jobs, reads that
/// variable from the environment of the process, so every other request does too.
final class RestHeaders {
  private static final String HEADERS_VARIABLE = ConfigConstants.FLINK_REST_CLIENT_HEADERS;
  private static final String RESTRICTED_PROPERTY = "jdk.httpclient.allowRestrictedHeaders";

  private final List<HttpHeader> headers;

  private RestHeaders(List<HttpHeader> headers) {
    this.headers = headers;
  }

  /// Must be called before the first HTTP client is built, which is when the JDK decides whether a
  /// request may set `Host`.
  static RestHeaders readEnvironment() {
    if (System.getenv(HEADERS_VARIABLE) == null) {
      return new RestHeaders(List.of());
    }
    System.getProperties().putIfAbsent(RESTRICTED_PROPERTY, "connection,host");
    return new RestHeaders(
        List.copyOf(ClientUtils.readHeadersFromEnvironmentVariable(HEADERS_VARIABLE)));
  }

  /// Adds the headers to `request`. Rejects a header that Flink's client would reject, so that a
  /// command fails at its first request and not after it has stopped a job. The error omits the
  /// value, which may be a credential.
  void addTo(HttpRequest.Builder request) throws JobException {
    for (HttpHeader header : headers) {
      try {
        new DefaultHttpHeaders().set(header.getName(), header.getValue());
        request.setHeader(header.getName(), header.getValue());
      } catch (IllegalArgumentException _) {
        throw new JobException(
            "%s has an invalid header '%s'\nEach line must be NAME:VALUE, with no space around the colon."
                .formatted(HEADERS_VARIABLE, header.getName()));
      }
    }
  }
}
