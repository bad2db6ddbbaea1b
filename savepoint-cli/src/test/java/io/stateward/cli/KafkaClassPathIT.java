package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.SnapshotFormatFixture;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// `rewrite` has Kafka's client on its class path, and a job does not: it would shadow the job's
/// own client under parent-first class loading, and it lacks the compression codecs.
class KafkaClassPathIT {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;

  /// Prints where its class loader finds Kafka's client.
  public static final class ClientFinder {
    private ClientFinder() {}

    @SuppressWarnings("SystemOut")
    public static void main(String[] args) {
      String resource = "/org/apache/kafka/clients/consumer/KafkaConsumer.class";
      System.out.println("client: " + ClientFinder.class.getResource(resource));
    }
  }

  @Test
  void excludesClientFromJobClassPath() throws IOException {
    CliResult run =
        LauncherProcess.of(directory, shell)
            .run("run", JobTestUtils.buildJar(ClientFinder.class, directory));
    assertThat(run.out() + run.err()).contains("client: null");
  }

  @Test
  void loadsClientForRewrite() throws IOException {
    try (var unresponsive = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Path properties =
          Files.writeString(
              directory.resolve("client.properties"),
              "security.protocol=TLS\nbootstrap.servers=127.0.0.1:" + unresponsive.getLocalPort());
      // The error comes from the client's own validation.
      LauncherProcess.of(directory, shell)
          .run(
              "rewrite",
              SnapshotFormatFixture.HEAP.getPath(),
              directory.resolve("out"),
              "--kafka-offset=orders=latest",
              "--kafka-properties=" + properties)
          .assertError(2, "Invalid value TLS for configuration security.protocol");
    }
  }
}
