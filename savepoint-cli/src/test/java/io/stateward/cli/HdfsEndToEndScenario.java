package io.stateward.cli;

import static io.stateward.cli.JobTestUtils.parseJobId;
import static io.stateward.cli.JobTestUtils.parseSavepointPath;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.Hdfs;
import java.nio.file.Path;
import java.util.Map;

/// Runs a job, takes and inspects a savepoint, stops the job and restores a changed version. Uses
/// the launcher, with every path on HDFS.
final class HdfsEndToEndScenario {
  private HdfsEndToEndScenario() {}

  /// Runs the scenario on the cluster that the flag `target` selects, and returns the first job's
  /// id.
  static String run(LauncherProcess launcher, String target) throws Exception {
    LauncherProcess stateward = launcher.withEnvironment(Hdfs.getShared().getEnvironment());
    var orders = new OrdersOnHdfs();
    String first = Hdfs.getShared().upload(JobTestUtils.getExamplePath("dedup.jar"));
    String job =
        parseJobId(stateward.run(orders.buildCommand(first, "run", target, "-d", "-p", 2)));
    orders.sendOrders(5000);

    String withoutNameNode =
        orders.resolvePath("savepoints").replace(Hdfs.getShared().getUri(), "hdfs://");
    String firstSavepoint =
        parseSavepointPath(stateward.run("savepoint", target, job, withoutNameNode));
    var dedup =
        stateward
            .run("inspect", "--json", firstSavepoint)
            .assertSuccess()
            .parseJson()
            .get("operators")
            .valueStream()
            .filter(operator -> operator.get("uid").asString().equals("dedup"))
            .findFirst()
            .orElseThrow();
    assertThat(dedup.at("/states/0/ttlMillis").asLong())
        .as("only the Stateward backend records the TTL")
        .isEqualTo(3_600_000);
    String finalSavepoint =
        parseSavepointPath(
            stateward.run("stop", target, job, "-p", orders.resolvePath("savepoints")));

    Path second = JobTestUtils.getExamplePath("dedup-v2.jar");
    CliResult rejected =
        stateward
            .run(orders.buildCommand(second, "run", target, "-d", "-s", finalSavepoint))
            .assertExitCode(1);
    assertThat(rejected.err()).contains("count (Count orders)", "total", "bytes");
    assertThat(stateward.run("list", target).assertSuccess().out())
        .doesNotContain("Deduplicate orders");

    CliResult restored =
        stateward.run(
            orders.buildCommand(second, "run", target, "-d", "-p", 3, "-s", finalSavepoint, "-n"));
    assertThat(restored.out()).containsOnlyOnce("Dropping").contains("count (Count orders): total");
    orders.sendOrders(5100);
    stateward
        .run("stop", target, parseJobId(restored), "-p", orders.resolvePath("savepoints"))
        .assertSuccess();
    assertThat(orders.readEmittedOrders())
        .containsExactlyInAnyOrderElementsOf(OrdersOnHdfs.createOrderIds(5100));

    stateward
        .withEnvironment(Map.of("HADOOP_CONF_DIR", ""))
        .run("savepoint", "-d", firstSavepoint)
        .assertSuccess();
    assertThat(orders.exists(firstSavepoint)).isFalse();
    assertThat(orders.exists(finalSavepoint)).isTrue();
    return job;
  }
}
