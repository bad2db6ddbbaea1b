package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.StandaloneFlink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class YarnFlagsTest {
  @TempDir Path temp;

  private static CliResult runCommandLine(String commandLine) {
    return CliResult.run((Object[]) commandLine.split(" "));
  }

  private static List<String> resolveConfiguration(String commandLine) {
    return runCommandLine(commandLine.replaceFirst(" ", " --dry-run "))
        .assertSuccess()
        .out()
        .lines()
        .toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "run -m yarn-cluster -yn 3 -ys 2 -yjm 1024 -ytm 2g -ynm a -yqu b -yz c -yD k=v -yd -q j.jar",
        "run -t yarn-application --yarncontainer 3 --yarnslots 2 --yarnjobManagerMemory 1024"
            + " --yarntaskManagerMemory 2g --yarnname a --yarnqueue b --yarnzookeeperNamespace c"
            + " -yDk=v --yarndetached --sysoutLogging j.jar",
        "run -m yarn-cluster --container 3 --slots 2 --jobManagerMemory 1024 --taskManagerMemory 2g"
            + " --name a --queue b --zookeeperNamespace c -Dk=v j.jar",
        "yarn-session -n 3 -s 2 -jm 1024 -tm 2g -nm a -qu b -z c -D k=v -d",
        "yarn-session --container 3 --slots 2 --jobManagerMemory 1024 --taskManagerMemory 2g"
            + " --name a --queue b --zookeeperNamespace c -Dk=v --detached"
      })
  void resolvesAllFlagAliasesEqually(String commandLine) {
    assertThat(resolveConfiguration(commandLine))
        .contains(
            "slotmanager.number-of-slots.min: 6",
            "taskmanager.numberOfTaskSlots: 2",
            "jobmanager.memory.process.size: 1024m",
            "taskmanager.memory.process.size: 2g",
            "yarn.application.name: a",
            "yarn.application.queue: b",
            "high-availability.cluster-id: c",
            "k: v");
  }

  @Test
  void distinguishesRunFlagsFromYarnFlags() {
    assertThat(
            resolveConfiguration(
                "run -m yarn-cluster -yn 3 -p 5 -s hdfs:///saved -n -c Main job.jar -ys 9"))
        .contains(
            "execution.target: yarn-application",
            "execution.attached: true",
            "parallelism.default: 5",
            "slotmanager.number-of-slots.min: 3",
            "taskmanager.memory.process.size: 1728m",
            "execution.state-recovery.path: hdfs:///saved",
            "execution.state-recovery.ignore-unclaimed-state: true");
    assertThat(resolveConfiguration("run -m yarn-cluster -yid application_1_0002 job.jar"))
        .contains("execution.target: yarn-session", "yarn.application.id: application_1_0002");
  }

  @Test
  void flagsOverrideTheFileAndSettingsOverrideFlags() throws IOException {
    Files.writeString(
        temp.resolve("config.yaml"),
        "taskmanager.numberOfTaskSlots: 4\nyarn.application.queue: file\ns3.secret-key: hush\n");
    Map<String, String> environment = Map.of("FLINK_CONF_DIR", temp.toString());
    String commandLine =
        "run --dry-run -m yarn-cluster -yn 2 -yqu flag -ynm flag -yD yarn.application.name=setting"
            + " -yt %s -yj %1$s/config.yaml".formatted(temp);
    assertThat(
            CliResult.runWithEnvironment(environment, (Object[]) commandLine.split(" "))
                .assertSuccess()
                .out()
                .lines())
        .contains(
            "slotmanager.number-of-slots.min: 8",
            "yarn.application.queue: flag",
            "yarn.application.name: setting",
            "yarn.ship-files: file:" + temp,
            "yarn.flink-dist-jar: file:" + temp + "/config.yaml",
            "s3.secret-key: ******");
  }

  @ParameterizedTest
  @CsvSource({
    "run -yn 3 job.jar, 2, -m yarn-cluster",
    "run -m yarn-cluster -yn 0 job.jar, 2, containers must be at least 1",
    "yarn-session -s 0, 2, slots must be at least 1",
    "yarn-session -tm lots, 2, not a memory size",
    "yarn-session --stop, 2, --stop requires -id",
    "list -yid 1537, 2, not a YARN application's id",
    "list -yid application_1_0001 -m host:8081, 2, different",
    "run -m yarn-cluster -yt missing job.jar, 3, cannot upload missing",
    "list -m yarn-cluster, 3, yarn-site.xml",
    "list -Dhigh-availability.type=zookeeper, 3, high-availability.zookeeper.quorum"
  })
  void reportsInvalidFlags(String commandLine, int exitCode, String reason) {
    runCommandLine(commandLine).assertError(exitCode, reason);
  }

  @Test
  void reportsUnreachableServers() throws IOException {
    String unreachableAddress = "127.0.0.1:" + StandaloneFlink.findFreePort();
    runCommandLine(
            "list -m yarn-cluster -Dipc.client.connect.max.retries=0"
                + " -Dyarn.resourcemanager.connect.max-wait.ms=1"
                + " -Dyarn.resourcemanager.connect.retry-interval.ms=1"
                + " -Dyarn.resourcemanager.address="
                + unreachableAddress)
        .assertError(3, "cannot reach YARN's ResourceManager");
    runCommandLine(
            "list -Dhigh-availability.type=zookeeper"
                + " -Dhigh-availability.zookeeper.client.connection-timeout=200ms"
                + " -Dhigh-availability.zookeeper.quorum="
                + unreachableAddress)
        .assertError(3, "cannot reach ZooKeeper at " + unreachableAddress);
  }

  @Test
  void acceptsLegacyHelpFlag() {
    assertThat(runCommandLine("run -yh").assertSuccess().out()).contains("--yarncontainer", "-yid");
  }
}
