package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.header.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/// Compares the results for real snapshots of Flink 1.8 to 2.1 with those of Flink's own readers.
/// The directory `STATEWARD_CORPUS` contains the snapshots and their `expected.jsonl`.
@EnabledIfEnvironmentVariable(named = "STATEWARD_CORPUS", matches = ".+")
class CorpusTest {
  @TempDir Path temporary;

  @TestFactory
  List<DynamicTest> createTestPerSnapshot() throws IOException {
    Path corpus = Path.of(System.getenv("STATEWARD_CORPUS"));
    return Files.readAllLines(corpus.resolve("expected.jsonl")).stream()
        .map(JsonMapper.shared()::readTree)
        .map(expected ->
            DynamicTest.dynamicTest(
                expected.get("dir").asString(),
                () -> checkSnapshot(corpus.resolve(expected.get("dir").asString()), expected)))
        .toList();
  }

  private void checkSnapshot(Path directory, JsonNode expected) throws IOException {
    byte[] metadata = Files.readAllBytes(directory.resolve("_metadata"));
    assertThat(FlinkMetadata.write(FlinkMetadata.read(metadata))).isEqualTo(metadata);
    JsonNode listed = CliResult.run("inspect", "--json", directory).assertSuccess().parseJson();
    assertThat(listed.get("checkpointId")).isEqualTo(expected.get("checkpointId"));
    assertThat(listed.get("operators").valueStream().map(operator -> operator.get("id").asString()))
        .containsExactlyInAnyOrderElementsOf(expected.get("operators").propertyNames());
    CliResult scan = CliResult.run("inspect", "--scan", "--json", directory);
    try (Snapshot snapshot = Snapshot.open(directory.toString())) {
      for (JsonNode scanned : scan.parseJson().get("operators")) {
        String id = scanned.get("id").asString();
        checkOperator(snapshot.operator(id), scanned, expected.get("operators").get(id));
      }
    }
    // No corpus snapshot is corrupt. Unverified state must report an unsupported format or a
    // missing class.
    CliResult verify = CliResult.run("verify", "--json", directory);
    JsonNode unverified = verify.parseJson().get("unverified");
    assertThat(verify.assertExitCode(unverified.isEmpty() ? 0 : 3).parseJson().get("faults"))
        .isEmpty();
    for (JsonNode reason : unverified) {
      assertThat(reason.asString()).containsAnyOf("changelog backend", "--classpath");
    }
    checkRewrite(directory, metadata);
  }

  private static void checkOperator(Operator operator, JsonNode scanned, JsonNode expected) {
    assertThat(scanned.get("parallelism")).isEqualTo(expected.get("parallelism"));
    assertThat(scanned.get("maxParallelism")).isEqualTo(expected.get("maxParallelism"));
    assertThat(operator.states().stream().filter(state -> !state.kind().isKeyed()).map(State::name))
        .containsExactlyInAnyOrderElementsOf(toStringList(expected.get("operatorStates")));
    // Flink's state headers omit the timers in raw keyed state.
    Set<String> keyed =
        operator.parts().stream()
            .filter(part -> !(part instanceof StatePartition.RawKeyed))
            .flatMap(part -> part.states().stream())
            .filter(state -> state.kind().isKeyed())
            .map(State::name)
            .collect(Collectors.toSet());
    if (expected.get("keyedStates").isNull()) {
      assertThat(keyed).isNotEmpty();
    } else {
      assertThat(keyed)
          .containsExactlyInAnyOrderElementsOf(toStringList(expected.get("keyedStates")));
    }
    if (!expected.get("keyedRecords").isNull()) {
      for (JsonNode state : scanned.get("states")) {
        String name = state.get("name").asString();
        if (keyed.contains(name)) {
          assertThat(state.get("records").asLong())
              .as(name)
              .isEqualTo(expected.get("keyedRecords").path(name).asLong(0));
        }
      }
    }
  }

  private void checkRewrite(Path directory, byte[] metadata) throws IOException {
    Path out = Files.createTempDirectory(temporary, "rewritten").resolve("out");
    CliResult rewrite = CliResult.run("rewrite", directory, out);
    if (rewrite.exitCode() != 0) {
      assertThat(rewrite.assertExitCode(3).err())
          .containsAnyOf("changelog backend", "records in flight", "--classpath");
      assertThat(out).doesNotExist();
      return;
    }
    byte[] rewritten = Files.readAllBytes(out.resolve("_metadata"));
    assertThat(FlinkMetadata.read(rewritten).version())
        .isEqualTo(FlinkMetadata.read(metadata).version());
    FlinkMetadata.assertRoundTripMatchesFlink(rewritten, out.toString());
    CliResult.run("diff", "--rows", directory, out).assertSuccess();
    assertThat(CliResult.run("dump", out).out().lines())
        .containsExactlyInAnyOrderElementsOf(
            CliResult.run("dump", directory).out().lines().toList());
  }

  private static List<String> toStringList(JsonNode array) {
    return array.valueStream().map(JsonNode::asString).toList();
  }
}
