package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Tests `dump -o DIR/` and the flags that submit the work to a cluster.
class DumpPartsTest {
  @TempDir Path directory;

  private static CliResult runDump(Object... flags) {
    Stream<Object> arguments =
        Stream.of("dump", SnapshotFixtures.getCartSnapshot("first/canonical"), "--state", "total");
    return CliResult.run(Stream.concat(arguments, Stream.of(flags)).toArray());
  }

  @Test
  void writesCsvPartsWithHeadersAndAllRows() throws IOException {
    List<String> expectedLines = runDump("--format", "csv").assertSuccess().out().lines().toList();
    Path parts = directory.resolve("parts");
    runDump("--format", "csv", "-o", parts + "/").assertSuccess();
    List<String> joined = new ArrayList<>(List.of(expectedLines.getFirst()));
    try (Stream<Path> files = Files.list(parts)) {
      for (Path part : files.sorted().toList()) {
        List<String> lines = Files.readAllLines(part);
        assertThat(lines.getFirst()).isEqualTo(expectedLines.getFirst());
        joined.addAll(lines.subList(1, lines.size()));
      }
    }
    assertThat(joined).isEqualTo(expectedLines);
    assertThat(parts.resolve("part-00001.csv")).exists();
    runDump("-o", parts + "/").assertError(3, "already exists");
    assertThat(directory.toFile().list()).containsExactly("parts");
  }

  @Test
  void writesParquetPartsReadableAsOneTable() throws SQLException {
    runDump("--format", "parquet", "-o", directory + "/parts/").assertSuccess();
    runDump("-o", directory + "/whole.parquet").assertSuccess();
    String query =
        "SELECT count(*) FROM (FROM '%1$s/parts/*.parquet' INTERSECT ALL FROM '%1$s/whole.parquet')"
            .formatted(directory);
    try (var connection = DriverManager.getConnection("jdbc:duckdb:");
        var statement = connection.createStatement();
        var count = statement.executeQuery(query)) {
      assertThat(count.next()).isTrue();
      assertThat(count.getLong(1)).isEqualTo(runDump().assertSuccess().out().lines().count());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          dump -t local                   | add -o FILE
          dump -t local -o rows.parquet   | end -o with a slash
          dump -t local -o rows --limit 1 | --limit
          inspect -t local                | require --scan
          ttl -p 2                        | requires -m or -t
          ttl -t local -p 0               | must be at least 1
          """)
  void rejectsConflictingFlags(String commandLine, String message) {
    CliResult.run((Object[]) (commandLine + " snapshot").split(" ", -1)).assertError(2, message);
  }
}
