package io.stateward.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.metadata.Metadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/// `history` and its chart in `report`, on a [RunningSqlJob].
class SqlJobHistoryTest {
  @TempDir static Path directory;
  @AutoClose private static RunningSqlJob job;

  @TempDir Path temp;

  @BeforeAll
  static void startJob() throws Exception {
    job = new RunningSqlJob(directory);
  }

  @Test
  void showsHistoryOfJobFromSnapshotsAndStatistics() {
    JsonNode history =
        CliResult.run("history", "--json", job.clusterFlag, job.jobId).assertSuccess().parseJson();

    assertThat(history.at("/fastestGrowing/name").asString()).startsWith("Join");
    assertThat(history.at("/snapshots/samples").findValuesAsString("kind"))
        .contains("canonical-savepoint")
        .filteredOn("checkpoint"::equals)
        .hasSize(1);
    assertThat(history.at("/statistics/samples").findValuesAsString("kind"))
        .contains("canonical-savepoint")
        .filteredOn("checkpoint"::equals)
        .hasSizeGreaterThanOrEqualTo(3);
    // Flink's size of the join's chain is the oracle for the size in the last checkpoint.
    assertThat(history.at("/snapshots/operators/0/id"))
        .isEqualTo(history.at("/statistics/operators/0/id"));
    assertThat(history.at("/snapshots/operators/0/bytes").valueStream().toList().getLast())
        .isEqualTo(history.at("/statistics/operators/0/bytes").valueStream().toList().getLast());
    assertThat(history.get("warnings")).isEmpty();
  }

  @Test
  void showsHistoryOfDirectoryAcrossRuns() throws IOException {
    Path first = copyWithTime(job.savepoint, "savepoint-aaaaaa-000000000001", 0);
    copyWithTime(job.laterSavepoint, "savepoint-bbbbbb-000000000002", 2);
    Path last = copyWithTime(job.laterSavepoint, "savepoint-bbbbbb-000000000003", 4);
    copyWithTime(job.savepoint, "savepoint-cccccc-000000000004", 3);

    CliResult text = CliResult.run("history", temp).assertSuccess();
    assertThat(text.out())
        .contains("3 canonical savepoints from 1970-01-01T00:00:00Z to 1970-01-01T04:00:00Z")
        .containsPattern("/h +[▁-█]██ +\\w{8} \\(Join")
        .containsPattern("Fastest growing: \\w{8} \\(Join.*\\), \\+.*B/h");
    assertThat(text.err()).contains("Skipped 1 snapshot", "cccccc", "--of-job");

    JsonNode fastest = CliResult.run("history", "--json", temp).parseJson().get("fastestGrowing");
    String operator = fastest.get("id").asString();
    assertThat(fastest.get("bytesPerHour").asDouble())
        .isCloseTo((readSize(last, operator) - readSize(first, operator)) / 4.0, within(0.51));
    assertThat(CliResult.run("history", "--of-job=bbbbbb", temp).out())
        .contains("No operator is growing.");
    assertThat(CliResult.run("history", "--of-job=cccccc", temp).out())
        .contains("needs two snapshots");
    CliResult.run("history", "--of-job=dddddd", temp).assertError(3, "no completed snapshot");
  }

  @Test
  void chartsHistoryInReport() throws IOException {
    Path report = temp.resolve("report.html");
    for (List<?> input : List.of(List.of(job.savepoint), List.of(job.clusterFlag, job.jobId))) {
      CliResult.run(Stream.concat(Stream.of("report", "-o", report), input.stream()).toArray())
          .assertSuccess();
      assertThat(report)
          .content(UTF_8)
          .containsPattern("\"fastestGrowing\":\\{[^}]*\"name\":\"Join");
    }
  }

  private Path copyWithTime(Path snapshot, String name, int hour) throws IOException {
    Path copy = FileTreeUtils.copyTree(snapshot, temp.resolve(name));
    Files.setLastModifiedTime(
        copy.resolve(Metadata.FILE_NAME),
        FileTime.from(Instant.EPOCH.plus(Duration.ofHours(hour))));
    return copy;
  }

  private static long readSize(Path path, String operator) {
    try (Snapshot snapshot = Snapshot.open(path.toString())) {
      return snapshot.operator(operator).bytes();
    }
  }
}
