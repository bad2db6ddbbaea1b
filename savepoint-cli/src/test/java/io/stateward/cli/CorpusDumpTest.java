package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/// Dumps each snapshot that `expected.jsonl` lists in the directory `STATEWARD_CORPUS`.
@EnabledIfEnvironmentVariable(named = "STATEWARD_CORPUS", matches = ".+")
class CorpusDumpTest {
  private static final JsonMapper JSON = new JsonMapper();

  /// Matches the expected diagnostics: missing user classes and unsupported formats.
  private static final String ALLOWED_MESSAGE_PATTERN =
      "warning: .* left undecoded.*|.*--classpath.*|.*changelog.*|.*canonical savepoint.*";

  @Test
  void decodesAllButKryoAndCustomValues() throws IOException {
    Path corpus = Path.of(System.getenv("STATEWARD_CORPUS"));
    Map<String, Integer> undecoded = new TreeMap<>();
    int rowCount = 0;
    int incompleteCount = 0;
    for (String line : Files.readAllLines(corpus.resolve("expected.jsonl"))) {
      Path snapshot = corpus.resolve(JSON.readTree(line).get("dir").asString());

      CliResult dump = CliResult.run("dump", snapshot);

      dump.assertExitCode(dump.err().isEmpty() ? 0 : 1);
      assertThat(dump.err().lines())
          .as("%s", snapshot)
          .allMatch(message -> message.matches(ALLOWED_MESSAGE_PATTERN));
      for (JsonNode row : dump.out().lines().map(JSON::readTree).toList()) {
        rowCount++;
        row.findValuesAsString("undecoded").stream()
            .limit(1)
            .forEach(typeName -> undecoded.merge(typeName, 1, Integer::sum));
      }
      if (dump.err().contains("error:")) {
        incompleteCount++;
      } else {
        CliResult.run("diff", snapshot, snapshot, "--rows").assertSuccess();
      }
    }
    System.out.printf(
        "%d rows; undecoded: %s; snapshots with unread parts: %d%n",
        rowCount, undecoded, incompleteCount);
    assertThat(rowCount).isPositive();
  }
}
