package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.flink.job.JavaCommandBuilder;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// The embedded Flink denies access to a client that cannot read the run directory.
@EnabledOnOs(value = OS.LINUX, disabledReason = "reads /proc")
@Timeout(180)
class EmbeddedPrivacyTest {
  private static final char[] PASSWORD = "stateward".toCharArray();

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @Test
  void requiresClientCertificateOnEveryPort() throws Exception {
    Path script =
        Files.writeString(
            temp.resolve("query.sql"),
            """
            SET 'blob.service.ssl.enabled' = 'false';
            SET 'security.ssl.rest.authentication-enabled' = 'false';
            CREATE TABLE numbers (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20');
            SELECT * FROM numbers;
            """);
    Path output = temp.resolve("output");
    var command = new ArrayList<>(JavaCommandBuilder.buildCommand(Stateward.class));
    command.addAll(List.of("run", "-t", "local", script.toString()));
    var builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
    builder.environment().putAll(shell.environment());
    Process process = builder.start();
    try {
      JobTestUtils.waitUntil(
          "a row", () -> !process.isAlive() || Files.readString(output).contains("+I"));
      assertThat(output).content().contains("+I").doesNotContain("Web Interface");
      Path keyStore = findRunFile(".jks");
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(keyStore)))
          .isEqualTo("rw-------");
      List<Integer> ports = ListeningSockets.listPorts(process.toHandle());
      assertThat(ports).as("the REST endpoint and the blob server").hasSize(2);

      for (int port : ports) {
        assertThat(performHandshake(port, keyStore, loadKeys(keyStore))).startsWith("TLS");
        assertThatThrownBy(() -> performHandshake(port, keyStore, new KeyManager[0]))
            .isInstanceOf(IOException.class);
      }

      String job =
          shell.run("list", "--json").assertSuccess().parseJson().at("/jobs/0/id").asString();
      String restPort = Files.readString(findRunFile(".flink")).strip().split(" ", -1)[1];
      Path savepoints = temp.resolve("savepoints");
      URI trigger = URI.create("http://127.0.0.1:" + restPort + "/jobs/" + job + "/savepoints");
      assertThat(requestSavepoint(trigger, savepoints).statusCode()).isEqualTo(301);
      shell.run("cancel", job).assertSuccess();
      process.waitFor();
      assertThat(savepoints).doesNotExist();
      assertThat(shell.runDirectory()).isEmptyDirectory();
    } finally {
      process.destroy();
    }
  }

  @Test
  void servesWebInterfaceOnlyUnderSecretUrl() throws Exception {
    CliResult run = startJob("--web-ui");
    String job = JobTestUtils.parseJobId(run);
    URI url =
        URI.create(JobTestUtils.findFirstGroup("JobManager Web Interface: (\\S+)", run.err()));

    assertThat(fetchUrl(url).body()).contains("<title>Apache Flink Web Dashboard</title>");
    HttpResponse<String> jobs = fetchUrl(url.resolve("jobs/overview"));
    assertThat(jobs.body()).contains(job);
    assertThat(jobs.headers().firstValue("Access-Control-Allow-Origin")).isEmpty();
    for (String path : List.of("/", "/jobs/overview", "/" + "0".repeat(36) + "/jobs/overview")) {
      assertThat(fetchUrl(url.resolve(path)).statusCode()).as(path).isEqualTo(404);
    }
    Path rejected = temp.resolve("rejected");
    assertThat(requestSavepoint(url.resolve("/jobs/" + job + "/savepoints"), rejected).statusCode())
        .isEqualTo(404);
    JobTestUtils.parseSavepointPath(
        CliResult.run("stop", "-m", url, job, "-p", temp.resolve("accepted")));
    assertThat(rejected).doesNotExist();

    shell
        .run("run", "--web-ui", "-m", url, JobTestUtils.getExamplePath("dedup.jar"))
        .assertError(2, "--web-ui applies only to the embedded Flink");
  }

  @Test
  void reportsClusterAuthenticationFailure() throws Exception {
    String fixedId = "-D$internal.pipeline.job-id=" + "1".repeat(32);
    startJob(fixedId);
    Path keyStore = findRunFile(".jks");
    byte[] ownKey = Files.readAllBytes(keyStore);
    int restPort =
        Integer.parseInt(Files.readString(findRunFile(".flink")).strip().split(" ", -1)[1]);
    startJob(fixedId);
    assertThat(shell.run("list", "--json").assertSuccess().parseJson().get("jobs")).hasSize(2);
    Path otherKeyStore =
        listRunFiles(".jks").stream()
            .filter(file -> !file.equals(keyStore))
            .findAny()
            .orElseThrow();

    assertThatThrownBy(() -> performHandshake(restPort, keyStore, loadKeys(otherKeyStore)))
        .isInstanceOf(IOException.class);
    Files.write(keyStore, Files.readAllBytes(otherKeyStore));
    shell.run("list").assertError(3, "127.0.0.1:" + restPort);
    Files.delete(keyStore);
    shell.run("list").assertError(3, "key store of the embedded Flink at 127.0.0.1:" + restPort);
    Files.write(keyStore, ownKey);
    shell.run("list").assertSuccess();
  }

  @Test
  void usesHttpForClusterWithoutKeyStore() throws Exception {
    try (var flink = IdleJobSnapshotter.startCluster()) {
      int port = flink.getRestAddress().get().getPort();
      String job =
          JobTestUtils.parseJobId(
              startJob("--jobmanager=" + FlinkClusterFixtures.awaitRestAddress(flink)));
      Files.writeString(
          shell.runDirectory().resolve(job + ".flink"),
          ProcessHandle.current().pid() + " " + port + "\n");

      assertThat(shell.run("list").assertSuccess().out()).contains(job);
      assertThat(shell.run("cancel", job).assertSuccess().out()).contains("Cancelled job " + job);
    }
  }

  private CliResult startJob(String flag) throws IOException {
    var source = new SpecJob("source:S").createSource(temp, Files.createTempDirectory(temp, "job"));
    return shell
        .run(RestoreTestUtils.buildCommand(source, "run", "-d", "--no-check", flag))
        .assertSuccess();
  }

  private Path findRunFile(String suffix) throws IOException {
    assertThat(listRunFiles(suffix)).hasSize(1);
    return listRunFiles(suffix).getFirst();
  }

  private List<Path> listRunFiles(String suffix) throws IOException {
    try (Stream<Path> files = Files.list(shell.runDirectory())) {
      return files.filter(file -> file.toString().endsWith(suffix)).toList();
    }
  }

  /// Trusts the server, so that only the server can reject the handshake. Returns the protocol.
  private static String performHandshake(int port, Path serverKeyStore, KeyManager[] keys)
      throws Exception {
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(loadKeyStore(serverKeyStore));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys, trust.getTrustManagers(), null);
    try (var socket = (SSLSocket) context.getSocketFactory().createSocket("127.0.0.1", port)) {
      socket.startHandshake();
      return socket.getSession().getProtocol();
    }
  }

  private static KeyManager[] loadKeys(Path file) throws Exception {
    var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(loadKeyStore(file), PASSWORD);
    return factory.getKeyManagers();
  }

  private static KeyStore loadKeyStore(Path file) throws Exception {
    KeyStore store = KeyStore.getInstance("JKS");
    try (InputStream content = Files.newInputStream(file)) {
      store.load(content, PASSWORD);
    }
    return store;
  }

  private static HttpResponse<String> fetchUrl(URI url) throws Exception {
    return sendRequest(HttpRequest.newBuilder(url));
  }

  private static HttpResponse<String> requestSavepoint(URI url, Path directory) throws Exception {
    String body = "{\"target-directory\": \"file:" + directory + "\"}";
    return sendRequest(HttpRequest.newBuilder(url).POST(BodyPublishers.ofString(body)));
  }

  private static HttpResponse<String> sendRequest(HttpRequest.Builder request) throws Exception {
    try (var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      return client.send(request.build(), BodyHandlers.ofString());
    }
  }
}
