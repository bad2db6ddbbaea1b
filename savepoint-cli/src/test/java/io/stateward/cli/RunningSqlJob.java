package io.stateward.cli;

import static io.stateward.cli.FileTreeUtils.toPath;
import static io.stateward.cli.JobTestUtils.parseJobId;
import static io.stateward.cli.JobTestUtils.parseSavepointPath;

import io.stateward.testdata.types.IdleJobSnapshotter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.minicluster.MiniCluster;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/// A SQL job with an aggregate and a growing join, which has taken savepoints and checkpoints.
final class RunningSqlJob implements AutoCloseable {
  private static final String SCRIPT =
      """
      SET 'execution.checkpointing.dir' = '$CHECKPOINTS';
      SET 'execution.checkpointing.data-inline-threshold' = '0';
      CREATE TABLE orders (
        id BIGINT, customer INT, amount INT, address ROW<city STRING, zip INT>, arrival AS PROCTIME())
        WITH ('connector' = 'datagen', 'rows-per-second' = '50',
              'fields.customer.min' = '1', 'fields.customer.max' = '2',
              'fields.amount.min' = '10', 'fields.amount.max' = '10');
      CREATE TABLE totals (customer INT, total INT, doubled BIGINT) WITH ('connector' = 'blackhole');
      CREATE TABLE pairs (id BIGINT, address ROW<city STRING, zip INT>) WITH ('connector' = 'blackhole');
      EXECUTE STATEMENT SET BEGIN
        INSERT INTO totals
          SELECT customer, SUM(amount) AS total, 2 * COUNT(*) FROM orders
          WHERE address.city <> 'Val-d''Isère' GROUP BY customer;
        INSERT INTO pairs SELECT a.id, a.address FROM orders a JOIN orders b ON a.id = b.id;
      END;
      """;

  final String clusterFlag;
  final String jobId;
  final Path script;
  final Path savepoint;
  final Path laterSavepoint;
  final Path lastCheckpoint;
  private final Path directory;
  private final MiniCluster flink;

  RunningSqlJob(Path directory) throws Exception {
    this.directory = directory;
    flink = IdleJobSnapshotter.startCluster();
    clusterFlag = "--jobmanager=" + FlinkClusterFixtures.awaitRestAddress(flink);
    script =
        Files.writeString(
            directory.resolve("job.sql"),
            SCRIPT.replace("$CHECKPOINTS", directory.resolve("checkpoints").toUri().toString()));
    jobId = parseJobId(CliResult.run("run", clusterFlag, "-d", script));
    savepoint =
        waitForSavepoint("both customers", path -> dumpRows(path, "--state=accState").size() == 2);
    int rowCount = dumpRows(savepoint).size();
    laterSavepoint = waitForSavepoint("more rows", path -> dumpRows(path).size() > rowCount + 20);
    triggerCheckpoint();
    triggerCheckpoint();
    lastCheckpoint = triggerCheckpoint();
    JobTestUtils.waitUntil(
        "expiry of the cached statistics",
        () ->
            CliResult.run("inspect", clusterFlag, jobId).err().contains(lastCheckpoint.toString()));
  }

  @Override
  public void close() {
    flink.closeAsync().join();
  }

  private Path waitForSavepoint(String content, Predicate<Path> condition) throws Exception {
    List<Path> savepoints = new ArrayList<>();
    JobTestUtils.waitUntil(
        content + " in a savepoint",
        () -> {
          savepoints.add(takeSavepoint());
          return condition.test(savepoints.getLast());
        });
    return savepoints.getLast();
  }

  private Path triggerCheckpoint() {
    return toPath(flink.triggerCheckpoint(JobID.fromHexString(jobId)).join());
  }

  private Path takeSavepoint() {
    return toPath(
        parseSavepointPath(
            CliResult.run("savepoint", clusterFlag, jobId, directory.resolve("savepoints"))));
  }

  static List<JsonNode> dumpRows(Object snapshot, Object... options) {
    return CliResult.run(Stream.concat(Stream.of("dump", snapshot), Stream.of(options)).toArray())
        .assertSuccess()
        .out()
        .lines()
        .map(JsonMapper.shared()::readTree)
        .toList();
  }
}
