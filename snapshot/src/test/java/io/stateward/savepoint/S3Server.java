package io.stateward.savepoint;

import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/// An S3 server on loopback: S3Proxy in a child process, which stores each object as a local file.
///
/// Every client must use [#getSettings]. Without an endpoint, a region and credentials, the AWS SDK
/// would contact Amazon's endpoint and the instance metadata service.
public final class S3Server implements AutoCloseable {
  /// The URI of the only bucket, which is initially empty.
  public static final String BUCKET_URI = "s3://bucket";

  private static final String ACCESS_KEY = "test-access-key";
  private static final String SECRET_KEY = "test-secret-key";
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

  private final Path directory;
  private final int port;
  private final Process process;

  private S3Server(Path directory, int port, Process process) {
    this.directory = directory;
    this.port = port;
    this.process = process;
  }

  /// Starts a server that keeps its objects and its log in `directory`.
  public static S3Server start(Path directory) throws Exception {
    Files.createDirectories(directory.resolve("objects/bucket"));
    String classPath = ExternalProgramBuilder.resolveClassPath("s3proxy", directory);
    int port;
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = socket.getLocalPort();
    }
    Path properties =
        Files.writeString(
            directory.resolve("s3proxy.properties"),
            """
            s3proxy.endpoint=http://127.0.0.1:%d
            s3proxy.authorization=aws-v2-or-v4
            s3proxy.identity=%s
            s3proxy.credential=%s
            s3proxy.ignore-unknown-headers=true
            jclouds.provider=filesystem
            jclouds.identity=unused
            jclouds.credential=unused
            jclouds.filesystem.basedir=%s
            """
                .formatted(port, ACCESS_KEY, SECRET_KEY, directory.resolve("objects")));
    Process process =
        ExternalProgramBuilder.createJavaCommand(
                classPath, directory, "org.gaul.s3proxy.Main", "--properties", properties)
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("s3proxy.log").toFile())
            .start();
    var server = new S3Server(directory, port, process);
    try {
      server.waitUntilListening();
    } catch (IOException | InterruptedException e) {
      server.close();
      throw e;
    }
    return server;
  }

  /// Flink's settings for this server.
  public Map<String, String> getSettings() {
    return Map.of(
        "s3.endpoint", "http://127.0.0.1:" + port,
        "s3.region", "us-east-1",
        "s3.endpoint.region", "us-east-1",
        "s3.path-style-access", "true",
        // S3Proxy rejects the trailing checksum of a chunked upload.
        "s3.chunked-encoding.enabled", "false",
        "s3.access-key", ACCESS_KEY,
        "s3.secret-key", SECRET_KEY);
  }

  /// Writes a `config.yaml` with [#getSettings] and `moreSettings`, and returns the environment
  /// variables that select it.
  public Map<String, String> createEnvironment(Map<String, String> moreSettings)
      throws IOException {
    Map<String, String> settings = new TreeMap<>(getSettings());
    settings.putAll(moreSettings);
    Path configurationDirectory = Files.createTempDirectory(directory, "conf");
    Files.write(
        configurationDirectory.resolve("config.yaml"),
        settings.entrySet().stream().map(e -> e.getKey() + ": " + e.getValue()).toList());
    return Map.of("FLINK_CONF_DIR", configurationDirectory.toString());
  }

  public Storage openStorage() {
    return new Storage(Map.of(), getSettings());
  }

  /// The local file in which the server stores `key`. Its modification time is the object's.
  public Path getObjectFile(String key) {
    return directory.resolve("objects/bucket").resolve(key);
  }

  /// The sorted keys of all objects, read from the server's files and not through a client.
  public List<String> listKeys() throws IOException {
    Path bucket = getObjectFile("");
    try (Stream<Path> files = Files.walk(bucket)) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> bucket.relativize(file).toString())
          .sorted()
          .toList();
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private void waitUntilListening() throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(START_TIMEOUT);
    while (process.isAlive() && Instant.now().isBefore(deadline)) {
      try (var _ = new Socket(InetAddress.getLoopbackAddress(), port)) {
        return;
      } catch (IOException _) {
        process.waitFor(Duration.ofMillis(100));
      }
    }
    throw new IOException(
        "S3Proxy did not start:\n" + Files.readString(directory.resolve("s3proxy.log")));
  }
}
