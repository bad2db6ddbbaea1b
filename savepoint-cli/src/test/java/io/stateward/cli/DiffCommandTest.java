package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.CART_KEY_COUNT;
import static io.stateward.cli.SnapshotFixtures.getAllStateKindsSnapshot;
import static io.stateward.cli.SnapshotFixtures.getCartSnapshot;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class DiffCommandTest {
  @Test
  void reportsStateAndTypeChanges() {
    assertThat(
            CliResult.run(
                    "diff", getCartSnapshot("first/canonical"), getCartSnapshot("second/canonical"))
                .assertExitCode(1)
                .out())
        .startsWith("~ operator cart (KeyedProcess): ")
        .contains(
            "\n    ~ state status: type String -> Integer\n",
            "\n    + state coupon: value, String\n")
        .doesNotContain("total");
  }

  @Test
  void reportsOperatorChanges() {
    assertThat(
            CliResult.run("diff", getAllStateKindsSnapshot(), getCartSnapshot("first/canonical"))
                .assertExitCode(1)
                .out())
        .contains(
            "- operator kinds (", "+ operator cart (", "    - state list-ttl: list, List<String>");
  }

  @Test
  void ignoresSizeDifferences() {
    assertThat(
            CliResult.run(
                    "diff", getCartSnapshot("first/canonical"), getCartSnapshot("first/native"))
                .assertSuccess()
                .out())
        .contains("= operator cart (KeyedProcess): ", " -> ", "Same operators, states and types.");
  }

  @Test
  void comparesRowsAcrossSortOrders() {
    String out =
        CliResult.run(
                "diff", getCartSnapshot("first/native"), getCartSnapshot("second/native"), "--rows")
            .assertExitCode(1)
            .out();

    assertThat(out)
        .contains(
            "\n~ cart/total {\"key\":\"user-101\"} {\"value\":101} -> {\"value\":-101}\n",
            "\n- cart/total {\"key\":\"user-2\"} {\"value\":2}\n",
            "\n+ cart/coupon {\"key\":\"user-0\"} {\"value\":\"SAVE10\",\"lastWrite\":")
        .containsPattern("cart/total +8,000 +7,999 +0 +1 +80\n")
        .doesNotContain("history", "prices");
    assertThat(out.lines().filter(line -> line.contains(" {"))).hasSize(CART_KEY_COUNT / 100 + 3);
  }

  @Test
  void ignoresMapEntryOrder() {
    assertThat(
            CliResult.run("dump", getCartSnapshot("first/native"), "--state", "prices")
                .assertSuccess()
                .out())
        .isNotEqualTo(
            CliResult.run("dump", getCartSnapshot("second/native"), "--state", "prices")
                .assertSuccess()
                .out());

    JsonNode diff =
        CliResult.run(
                "diff",
                getCartSnapshot("first/native"),
                getCartSnapshot("second/native"),
                "--rows",
                "--json")
            .assertExitCode(1)
            .parseJson();

    assertThat(diff.get("same").asBoolean()).isFalse();
    assertThat(diff.get("rows").findValuesAsString("state"))
        .containsOnly("total", "status", "coupon");
    assertThat(diff.get("rows").valueStream().filter(row -> row.get("after").isNull()))
        .singleElement()
        .matches(row ->
            row.at("/row/key").asString().equals("user-2") && row.at("/before/value").asInt() == 2);
  }

  @Test
  void reportsRemovedTimer() {
    assertThat(
            CliResult.run(
                    "diff", getAllStateKindsSnapshot(), getCartSnapshot("first/native"), "--rows")
                .assertExitCode(1)
                .out())
        .contains("\n- kinds/_timer_state/event_user-timers {\"key\":\"user-0\",\"value\":1000}\n");
  }

  @Test
  void comparesUndecodedRowsAsBytesAndReportsUnreadRows() {
    CliResult.run(
            "diff",
            getAllStateKindsSnapshot(),
            getAllStateKindsSnapshot("rocksdb-incremental/native"),
            "--rows")
        .assertSuccess();

    Path heap = getAllStateKindsSnapshot("heap-inlined/native");
    CliResult diff = CliResult.run("diff", heap, heap, "--rows").assertExitCode(1);

    assertThat(diff.out()).contains("that could be read");
    assertThat(diff.err()).contains("key group", "--classpath");
  }

  @Test
  void excludesUnreadRowsFromChanges() {
    Path heap = getAllStateKindsSnapshot("heap-inlined/native");
    Path canonical = getAllStateKindsSnapshot("heap-inlined/canonical");

    assertThat(CliResult.run("diff", canonical, heap, "--rows").assertExitCode(1).out())
        .contains("No difference in");
    assertThat(CliResult.run("diff", heap, canonical, "--rows").assertExitCode(1).out())
        .contains("No difference in");
  }

  @Test
  void rejectsSnapshotWithMissingFiles(@TempDir Path directory) throws Exception {
    Files.copy(getAllStateKindsSnapshot().resolve("_metadata"), directory.resolve("_metadata"));

    CliResult diff = CliResult.run("diff", directory, directory);

    assertThat(diff.exitCode()).isNotZero();
    assertThat(diff.err()).contains(directory.toString());
  }
}
