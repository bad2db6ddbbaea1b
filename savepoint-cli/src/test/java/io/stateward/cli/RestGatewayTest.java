package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.flink.job.JavaCommandBuilder;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// A cluster behind a gateway, which forwards the paths under `/team/flink/v1`.
@Timeout(180)
class RestGatewayTest {
  private static final String PREFIX = "/team/flink";

  private record Request(String method, String path, Map<String, List<String>> headers) {}

  private static MiniCluster flink;
  private static URI flinkAddress;

  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  @TempDir Path temp;
  private HttpServer gateway;
  private String address;

  @BeforeAll
  static void startFlink() throws Exception {
    flink = IdleJobSnapshotter.startCluster();
    flinkAddress = URI.create("http://" + FlinkClusterFixtures.awaitRestAddress(flink));
  }

  @AfterAll
  static void stopFlink() throws Exception {
    flink.close();
  }

  @BeforeEach
  void startGateway() throws IOException {
    gateway = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    gateway.createContext("/", this::forwardRequest);
    gateway.start();
    address = "127.0.0.1:" + gateway.getAddress().getPort();
  }

  @AfterEach
  void stopGateway() {
    gateway.stop(0);
    client.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "-m http://ADDRESS/team/flink | rest.path: /other",
        "-m http://ADDRESS/team/flink/#/overview | rest.url-prefix: /other/",
        "-m ADDRESS/other -Drest.path=/team/flink | rest.path: /other",
        "-t remote | rest.path: /team/flink",
        "-t remote | rest.url-prefix: /team/flink/"
      })
  void addsPathPrefixToEveryRequest(String flags, String setting) throws Exception {
    Map<String, String> environment = writeConfiguration(setting);
    List<String> target = List.of(flags.replace("ADDRESS", address).split(" ", -1));
    var source = new SpecJob("source:S").createSource(temp, temp);

    Object[] run =
        RestoreTestUtils.buildCommand(source, joinArguments("run", target, "-d", "--no-check"));
    String job = JobTestUtils.parseJobId(CliResult.runWithEnvironment(environment, run));
    JobTestUtils.parseSavepointPath(
        CliResult.runWithEnvironment(environment, joinArguments("stop", target, job, "-p", temp)));

    assertThat(requests)
        .allMatch(request -> request.path().startsWith(PREFIX + "/v1/"))
        .anyMatch(RestGatewayTest::isSubmission);
  }

  @Test
  void overridesConfiguredPathWithAddressFlag() throws IOException {
    CliResult.runWithEnvironment(writeConfiguration("rest.path: " + PREFIX), "list", "-m", address)
        .assertError(3, address + " denied the request (HTTP 403)");

    assertThat(requests).map(Request::path).containsExactly("/jobs/overview");
  }

  @ParameterizedTest
  @CsvSource({"rest.path, /a b", "rest.url-prefix, http://gateway/", "rest.port, 80-90"})
  void reportsFileKeyAndValueOfInvalidOption(String key, String value) throws IOException {
    Path file =
        Files.writeString(
            temp.resolve("flink-conf.yaml"),
            "rest.address: 127.0.0.1\nrest.port: %d\n%s: %s\n"
                .formatted(gateway.getAddress().getPort(), key, value));

    CliResult list =
        CliResult.runWithEnvironment(Map.of("FLINK_CONF_DIR", temp.toString()), "list");

    assertThat(list.exitCode()).isNotZero();
    assertThat(list.err()).contains("invalid value '" + value + "' for " + key + " in " + file);

    assertThat(requests).isEmpty();
  }

  @Test
  void addsHeadersToEveryRequest() throws Exception {
    var source = new SpecJob("source:S").createSource(temp, temp);
    Object[] run =
        RestoreTestUtils.buildCommand(source, "run", "-d", "--no-check", "-m", address + PREFIX);

    String job =
        JobTestUtils.parseJobId(runProcess("Authorization:Bearer a:b\nHost:tenant\nno colon", run));
    CliResult.run("cancel", "-m", flinkAddress, job).assertSuccess();

    assertThat(requests)
        .anyMatch(RestGatewayTest::isSubmission)
        .anyMatch(request -> request.path().endsWith("/config"))
        .allSatisfy(request ->
            assertThat(request.headers())
                .containsEntry("Authorization", List.of("Bearer a:b"))
                .containsEntry("Host", List.of("tenant")));
  }

  @Test
  void rejectsInvalidHeaderBeforeFirstRequest() throws Exception {
    CliResult list = runProcess("Authorization: secret", "list", "-m", address + PREFIX);

    assertThat(list.assertExitCode(3).err())
        .contains("FLINK_REST_CLIENT_HEADERS has an invalid header 'Authorization'")
        .doesNotContain("secret");
    assertThat(requests).isEmpty();
  }

  private static boolean isSubmission(Request request) {
    return request.method().equals("POST") && request.path().equals(PREFIX + "/v1/jobs");
  }

  private static Object[] joinArguments(String subcommand, List<String> target, Object... others) {
    var arguments = new ArrayList<Object>(List.of(subcommand));
    arguments.addAll(target);
    arguments.addAll(List.of(others));
    return arguments.toArray();
  }

  private Map<String, String> writeConfiguration(String setting) throws IOException {
    Files.writeString(
        temp.resolve("config.yaml"),
        "rest.address: 127.0.0.1\nrest.port: %d\n%s\n"
            .formatted(gateway.getAddress().getPort(), setting));
    return Map.of("FLINK_CONF_DIR", temp.toString());
  }

  /// Flink's client reads the headers from the environment of its process.
  private CliResult runProcess(String headers, Object... arguments) throws Exception {
    var command = new ArrayList<>(JavaCommandBuilder.buildCommand(Stateward.class));
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    Path out = temp.resolve("out");
    Path err = temp.resolve("err");
    var builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    builder.environment().put("FLINK_REST_CLIENT_HEADERS", headers);
    Process process = builder.start();
    try {
      return new CliResult(process.waitFor(), Files.readString(out), Files.readString(err));
    } finally {
      process.destroy();
    }
  }

  private void forwardRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().toString();
      String method = exchange.getRequestMethod();
      requests.add(new Request(method, path, Map.copyOf(exchange.getRequestHeaders())));
      if (!path.startsWith(PREFIX + "/v1/")) {
        exchange.sendResponseHeaders(403, -1);
        return;
      }
      var request =
          HttpRequest.newBuilder(flinkAddress.resolve(path.substring(PREFIX.length())))
              .header("Content-Type", exchange.getRequestHeaders().getFirst("Content-Type"))
              .method(method, BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
      var response = client.sendAsync(request.build(), BodyHandlers.ofByteArray()).join();
      exchange.sendResponseHeaders(response.statusCode(), response.body().length);
      exchange.getResponseBody().write(response.body());
    }
  }
}
