package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.flink.job.ProgramSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// Tests a cluster whose REST endpoint uses TLS and requires a client certificate.
@Timeout(180)
class TlsTest {
  private static final String PASSWORD = "not-a-secret";

  @TempDir Path temp;

  @Test
  void runsAndControlsJobsOverTls() throws Exception {
    String store = temp.resolve("rest.p12").toString();
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    var keytoolCommand =
        new ArrayList<>(List.of(keytool, "-keystore", store, "-storepass", PASSWORD));
    keytoolCommand.addAll(List.of("-genkeypair", "-keyalg", "RSA", "-dname", "CN=elsewhere"));
    assertThat(new ProcessBuilder(keytoolCommand).start().waitFor()).isZero();
    Path conf = Files.createDirectory(temp.resolve("conf"));
    Files.writeString(
        conf.resolve("config.yaml"),
        """
        rest.bind-port: 0
        rest.bind-address: 127.0.0.1
        jobmanager.bind-host: 127.0.0.1
        taskmanager.bind-host: 127.0.0.1
        security.ssl.algorithms: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        security.ssl.rest:
          enabled: true
          authentication-enabled: true
          keystore: %1$s
          truststore: %1$s
          keystore-password: %2$s
          key-password: %2$s
          truststore-password: %2$s
        """
            .formatted(store, PASSWORD));
    var configuration = GlobalConfiguration.loadConfiguration(conf.toString());
    try (var flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder().setConfiguration(configuration).build())) {
      flink.start();
      String address = "127.0.0.1:" + flink.getRestAddress().get().getPort();
      var environment = Map.of("FLINK_CONF_DIR", conf.toString());
      ProgramSource job = new SpecJob("source:S keyed:A").createSource(temp, temp);

      String id =
          JobTestUtils.parseJobId(
              CliResult.runWithEnvironment(
                  environment, RestoreTestUtils.buildCommand(job, "run", "-d", "-m", address)));
      JobTestUtils.parseSavepointPath(
          CliResult.runWithEnvironment(environment, "stop", "-m", address, id, "-p", temp));

      Path legacyConf = Files.createDirectory(temp.resolve("conf-1.20"));
      Files.writeString(
          legacyConf.resolve("flink-conf.yaml"),
          """
          jobmanager.rpc.address: 127.0.0.1
          rest.port: %3$d
          security.ssl.enabled: true
          security.ssl.rest.authentication-enabled: true
          security.ssl.keystore: %1$s
          security.ssl.truststore: %1$s
          security.ssl.keystore-password: %2$s
          security.ssl.key-password: %2$s
          security.ssl.truststore-password: %2$s
          """
              .formatted(store, PASSWORD, flink.getRestAddress().get().getPort()));
      var legacy = Map.of("FLINK_CONF_DIR", legacyConf.toString());
      String legacyId =
          JobTestUtils.parseJobId(
              CliResult.runWithEnvironment(
                  legacy, RestoreTestUtils.buildCommand(job, "run", "-d")));
      CliResult.runWithEnvironment(legacy, "cancel", legacyId).assertSuccess();

      CliResult.run("list", "-m", address).assertError(3, "requires TLS");
      CliResult.run("list", "-m", "https://" + address).assertError(3, "is not trusted");
      Function<String, CliResult> listWithSetting =
          setting ->
              CliResult.runWithEnvironment(
                  environment, "list", "-m", address, "-Dsecurity.ssl.rest." + setting);
      listWithSetting.apply("verify-hostname=true").assertError(3, "is not trusted");
      listWithSetting.apply("cert.fingerprint=" + "00".repeat(20)).assertError(3, "is not trusted");
      listWithSetting.apply("authentication-enabled=false").assertError(3, "TLS settings");
      listWithSetting
          .apply("truststore-password=wrong")
          .assertError(3, "cannot read the truststore", "password");
    }
  }
}
