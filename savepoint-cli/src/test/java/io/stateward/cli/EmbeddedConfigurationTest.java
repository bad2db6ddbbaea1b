package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.cli.jobs.EchoJob;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Runs the embedded Flink with the configuration file of a production cluster.
@Timeout(180)
class EmbeddedConfigurationTest {
  /// `PORT` is in use by the test, and `MISSING` is a directory that cannot be created.
  private static final Map<String, String> FILES =
      Map.of(
          "config.yaml",
          """
          jobmanager.rpc.address: 127.0.0.1
          jobmanager.rpc.port: PORT
          jobmanager.memory.process.size: 64g
          jobmanager.archive.fs.dir: hdfs://127.0.0.1:PORT/archive
          jobmanager.failure-enrichers: com.example.Enricher
          rest.address: 127.0.0.1
          rest.port: PORT
          rest.bind-port: PORT
          rest.path: /production
          rest.url-prefix: /gateway/
          blob.server.port: PORT
          blob.storage.directory: MISSING
          web.upload.dir: MISSING
          web.tmpdir: MISSING
          io.tmp.dirs: MISSING/1,MISSING/2
          process.working-dir: MISSING
          scheduler-mode: reactive
          shuffle-service-factory.class: com.example.RemoteShuffle
          slotmanager.number-of-slots.min: 500
          slotmanager.max-total-resource.cpu: 1
          external-resources: gpu
          external-resource.gpu.amount: 2
          queryable-state.enable: true
          env.java.opts.all: -XX:+UseConcMarkSweepGC -Xloggc:MISSING/gc.log
          taskmanager.numberOfTaskSlots: 16
          taskmanager.cpu.cores: 16
          taskmanager.data.port: PORT
          taskmanager.collect-sink.port: PORT
          taskmanager.memory.process.size: 4096g
          taskmanager.memory.managed.size: 2048g
          taskmanager.memory.network.min: 64g
          taskmanager.memory.network.max: 128g
          taskmanager.memory.segment-size: 64mb
          high-availability.type: zookeeper
          high-availability.zookeeper.quorum: 127.0.0.1:PORT
          high-availability.storageDir: hdfs://127.0.0.1:PORT/ha
          job-result-store.storage-path: hdfs://127.0.0.1:PORT/results
          security.ssl.provider: OPENSSL
          security.ssl.protocol: TLSv1.3
          security.ssl.algorithms: TLS_AES_256_GCM_SHA384
          security.ssl.internal.enabled: true
          security.ssl.internal.keystore: MISSING/internal.p12
          security.ssl.internal.cert.fingerprint: 00:11
          security.ssl.rest.enabled: true
          security.ssl.rest.verify-hostname: true
          security.ssl.rest.truststore: MISSING/rest.p12
          security.kerberos.login.keytab: MISSING/flink.keytab
          security.kerberos.login.principal: flink
          metrics.reporter.prom.factory.class: com.example.PrometheusReporterFactory
          metrics.reporter.prom.port: PORT
          state.backend.rocksdb.localdir: MISSING
          state.changelog.enabled: true
          state.changelog.storage: filesystem
          execution.checkpointing.local-backup.enabled: true
          execution.checkpointing.local-backup.dirs: MISSING
          """,
          "flink-conf.yaml",
          """
          jobmanager.rpc.address: 127.0.0.1
          jobmanager.heap.size: 1024m
          jobmanager.web.port: PORT
          jobmanager.web.upload.dir: MISSING
          taskmanager.tmp.dirs: MISSING
          taskmanager.state.local.root-dirs: MISSING
          taskmanager.memory.managed.size: 0
          taskmanager.network.memory.min: 256mb
          taskmanager.network.memory.max: 512mb
          high-availability: zookeeper
          recovery.zookeeper.quorum: 127.0.0.1:PORT
          security.ssl.enabled: true
          security.ssl.keystore: MISSING/flink.jks
          metrics.reporters: graphite
          metrics.reporter.graphite.class: com.example.GraphiteReporter
          state.backend.local-recovery: true
          state.backend.changelog.enabled: true
          state.backend.rocksdb.checkpointdir: MISSING
          env.java.opts: -XX:MaxPermSize=256m
          """);

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @ParameterizedTest
  @CsvSource({"config.yaml", "flink-conf.yaml"})
  void runsAStatefulJobAndContactsNoConfiguredAddress(String fileName) throws Exception {
    try (var server = ServerSocketChannel.open()) {
      server
          .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
          .configureBlocking(false);
      Path missing = Files.createFile(temp.resolve("file")).resolve("directory");
      Path conf = Files.createDirectory(temp.resolve("conf"));
      Files.writeString(
          conf.resolve(fileName),
          FILES
              .get(fileName)
              .replace("PORT", "" + server.socket().getLocalPort())
              .replace("MISSING", missing.toString()));
      var environment = new HashMap<>(shell.environment());
      environment.put("FLINK_CONF_DIR", conf.toString());
      var source = new SpecJob("source:S,uid keyed:A,uid").createSource(temp, temp);

      String job =
          JobTestUtils.parseJobId(
              CliResult.runWithEnvironment(
                  environment, RestoreTestUtils.buildCommand(source, "run", "-d", "-t", "local")));
      String savepoint =
          JobTestUtils.parseSavepointPath(
              CliResult.runWithEnvironment(environment, "stop", "-t", "local", job, "-p", temp));
      shell.awaitClusterShutdown();
      JobTestUtils.parseJobId(
          CliResult.runWithEnvironment(
              environment,
              RestoreTestUtils.buildCommand(source, "run", "-d", "-t", "local", "-s", savepoint)));

      assertThat(server.accept()).as("a connection to a configured address").isNull();
    }
  }

  @Test
  void usesFirstWritableLocalDirectory() throws Exception {
    Path missing = Files.createFile(temp.resolve("file")).resolve("directory");
    Path local = temp.resolve("local");
    var source = new SpecJob("source:S keyed:A").createSource(temp, temp);
    String directories = "-Dstate.backend.rocksdb.localdir=" + missing + "," + local.toUri();

    String job =
        JobTestUtils.parseJobId(
            shell.run(
                RestoreTestUtils.buildCommand(source, "run", "-d", "--no-check", directories)));

    try (Stream<Path> files = Files.walk(local)) {
      assertThat(files.map(file -> file.getFileName().toString())).contains("CURRENT");
    }
    shell.run("cancel", job).assertSuccess();
    shell.awaitClusterShutdown();
    assertThat(local).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    "taskmanager.numberOfTaskSlots, many",
    "taskmanager.memory.managed.size, 1.5 gigs",
    "taskmanager.memory.network.min, -1mb",
    "stateward.embedded.web-ui, perhaps",
    "heartbeat.timeout, soon"
  })
  void reportsKeyAndValueOfInvalidOption(String key, String value) throws IOException {
    shell
        .run(
            "run",
            "--no-check",
            "-D" + key + "=" + value,
            JobTestUtils.buildJar(EchoJob.class, temp),
            "row")
        .assertError(3, key, value);
  }
}
