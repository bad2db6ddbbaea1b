package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.read.RecordCursor;
import io.stateward.savepoint.read.RecordReadError;
import io.stateward.savepoint.read.RecordSplit;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/// Every snapshot format decodes to the state that the job wrote.
class FormatsTest {
  @TempDir Path temporary;

  static JsonNode findOrdersOperator(JsonNode inspection) {
    return inspection
        .get("operators")
        .valueStream()
        .filter(operator -> operator.get("uid").asString("").equals("orders"))
        .findFirst()
        .orElseThrow();
  }

  private static long countExpectedRows(String state) {
    return SampleOperator.getExpectedEntries().stream()
        .filter(line -> line.startsWith(state + " "))
        .count();
  }

  @ParameterizedTest
  @EnumSource
  void countsEveryRowInScan(SnapshotFormatFixture sample) {
    JsonNode operator =
        findOrdersOperator(
            CliResult.run("inspect", "--scan", "--json", sample.getPath())
                .assertSuccess()
                .parseJson());
    assertThat(operator.get("keyedFormat").asString()).isEqualTo(sample.keyedFormat());
    assertThat(operator.get("keyType").asString()).isEqualTo("String");
    int parallelism = operator.get("parallelism").asInt();
    Map<String, JsonNode> states =
        operator
            .get("states")
            .valueStream()
            .collect(Collectors.toMap(state -> state.get("name").asString(), state -> state));
    assertThat(
            states.values().stream()
                .map(state ->
                    "%s %s %s %d"
                        .formatted(
                            state.get("name").asString(),
                            state.get("kind").asString(),
                            state.get("type").asString(),
                            state.get("rows").asLong())))
        .containsExactlyInAnyOrder(
            "total value Long " + countExpectedRows("total"),
            "items list List<String> " + countExpectedRows("items"),
            "tags map Map<String, Long> " + countExpectedRows("tags"),
            "marks map Map<String, Long> " + countExpectedRows("marks"),
            "pages value Long " + countExpectedRows("pages"),
            "_timer_state/event_due timers Timer " + countExpectedRows("timer"),
            "_timer_state/processing_due timers Timer 0",
            "_timer_state/event_idle timers Timer 0",
            "_timer_state/processing_idle timers Timer 0",
            "offsets operator-list Long 10",
            "members operator-union String " + (sample == SnapshotFormatFixture.RESCALED ? 30 : 10),
            "rules broadcast Map<String, Long> " + parallelism);
    assertThat(states.get("total").get("ttl").asBoolean()).isTrue();
    assertThat(states.get("tags").get("ttl").asBoolean()).isFalse();
    assertThat(states.get("items").at("/largestKeys/0/key").asString())
        .isEqualTo("user-" + SampleOperator.HOT_KEY_INDEX);
    assertThat(states.get("items").at("/largestKeys/0/rows").asInt())
        .isEqualTo(SampleOperator.HOT_ITEMS + 1);
    // The row count of a key sums its map entries and namespaces, regardless of storage order.
    assertThat(states.get("tags").at("/largestKeys/0/rows").asInt()).isEqualTo(2);
    assertThat(states.get("pages").at("/largestKeys/0/rows").asInt()).isEqualTo(2);
    int maxParallelism = operator.get("maxParallelism").asInt();
    assertThat(operator.at("/keyGroups/largest").asInt())
        .isEqualTo(
            KeyGroupRangeAssignment.assignToKeyGroup(
                "user-" + SampleOperator.HOT_KEY_INDEX, maxParallelism));
    assertThat(operator.at("/subtasks/bytes").valueStream().mapToLong(JsonNode::asLong).sum())
        .isEqualTo(states.values().stream().mapToLong(state -> state.get("bytes").asLong()).sum());
    assertThat(CliResult.run("inspect", "--scan", sample.getPath()).assertSuccess().out())
        .contains("orders (Track orders)", "LARGEST KEYS", "user-7 ");
  }

  @ParameterizedTest
  @EnumSource
  void verifiesIntactSnapshot(SnapshotFormatFixture sample) {
    JsonNode result =
        CliResult.run("verify", "--json", sample.getPath()).assertSuccess().parseJson();
    assertThat(result.get("files").asInt()).isEqualTo(sample.listFiles().size());
    assertThat(result.get("undecodedRecords").asInt()).isZero();
    assertThat(result.at("/limits/0").asString()).contains("no checksums");
  }

  @ParameterizedTest
  @EnumSource
  void matchesFlinkMetadataReader(SnapshotFormatFixture sample) throws IOException {
    FlinkMetadata.assertRoundTripMatchesFlink(
        Files.readAllBytes(sample.getPath().resolve("_metadata")), sample.getPath().toString());
  }

  @ParameterizedTest
  @EnumSource
  void readsSameRecordsForAnySplitSize(SnapshotFormatFixture sample) {
    try (Snapshot snapshot = Snapshot.open(sample.getPath().toString())) {
      Operator orders = snapshot.operator("orders");
      List<String> allRecords =
          readRecords(RecordSplit.of(orders, KeyGroupRange.ALL, Long.MAX_VALUE));
      assertThat(readRecords(RecordSplit.of(orders, KeyGroupRange.ALL, 1))).isEqualTo(allRecords);
      int group = KeyGroupRangeAssignment.assignToKeyGroup("user-1", orders.maxParallelism());
      assertThat(readRecords(RecordSplit.of(orders, KeyGroupRange.of(group), 1)))
          .isNotEmpty()
          .isEqualTo(allRecords.stream().filter(record -> record.startsWith(group + " ")).toList());
    }
  }

  /// Before Flink 1.13, RocksDB snapshots used the canonical layout with the same state handle type
  /// as the heap backend.
  @Test
  void detectsUnmarkedCanonicalStreamWithOneKeyGroup() throws IOException {
    Path out = temporary.resolve("out");
    CliResult.run("rewrite", SnapshotFormatFixture.HEAP.getPath(), out).assertSuccess();
    FlinkMetadata.replaceKeyedHandles(
        out,
        handle -> {
          var grouped = (KeyedHandle.KeyGroups) handle;
          return new KeyedHandle.KeyGroups(grouped.offsets(), grouped.stream(), false, null);
        });
    assertThat(
            findOrdersOperator(CliResult.run("inspect", "--json", out).assertSuccess().parseJson())
                .get("keyedFormat")
                .asString())
        .isEqualTo("canonical");
    CliResult.run("verify", out).assertSuccess();
  }

  @Test
  void countsInFlightDataAndRejectsRewrite() throws Exception {
    Path checkpoint = SnapshotFormatFixture.createUnalignedCheckpoint();
    FlinkMetadata.assertRoundTripMatchesFlink(
        Files.readAllBytes(checkpoint.resolve("_metadata")), checkpoint.toString());
    assertThat(
            findOrdersOperator(
                    CliResult.run("inspect", "--json", checkpoint).assertSuccess().parseJson())
                .get("inFlightBytes")
                .asLong())
        .isPositive();
    assertThat(CliResult.run("verify", checkpoint).assertSuccess().out()).contains("in-flight");
    CliResult.run("rewrite", checkpoint, temporary.resolve("out"))
        .assertError(3, "records in flight");
  }

  private static List<String> readRecords(List<RecordSplit> splits) {
    List<String> records = new ArrayList<>();
    for (RecordSplit split : splits) {
      try (RecordCursor cursor =
          split.openCursor(
              _ -> true, new ValueDecoder(UserClasses.NONE), RecordReadError::throwException)) {
        while (cursor.next()) {
          records.add(
              cursor.keyGroup()
                  + " "
                  + cursor.state().name()
                  + " "
                  + HexFormat.of().formatHex(cursor.key().readBytes(cursor.keyLength()))
                  + " "
                  + HexFormat.of().formatHex(cursor.value().readBytes((int) cursor.valueLength())));
        }
      }
    }
    return records;
  }
}
