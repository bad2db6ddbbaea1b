package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.getCartSnapshot;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.metadata.OperatorId;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Every command requires a unit in a duration, and four digits in an id prefix.
class ArgumentSyntaxTest {
  private static final String CART_ID = OperatorId.ofUid("cart").toString();

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;

  /// Runs `commandLine` after replacing the placeholders `SNAPSHOT`, `OUT`, `DIR` and `JAR` with
  /// paths.
  private CliResult runCommandLine(String commandLine) {
    Map<String, Object> paths =
        Map.of(
            "SNAPSHOT", getCartSnapshot("first/canonical"),
            "OUT", directory.resolve("output"),
            "DIR", directory,
            "JAR", JobTestUtils.getExamplePath("dedup.jar"));
    return shell.run(
        Arrays.stream(commandLine.split(" ")).map(arg -> paths.getOrDefault(arg, arg)).toArray());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rewrite SNAPSHOT OUT --purge-expired --ttl total=3600",
        "ttl SNAPSHOT --ttl 3600",
        "report SNAPSHOT -o OUT --ttl 3600",
        "prune DIR --keep-within 3600 -t local",
        "gc DIR --older-than 3600 -t local",
        "check --check-timeout 3600 SNAPSHOT JAR",
        "run -t local --check-timeout 3600 -s SNAPSHOT JAR",
        "upgrade 0123456789abcdef0123456789abcdef -t local --timeout 3600 JAR"
      })
  void rejectsDurationWithoutUnit(String commandLine) {
    runCommandLine(commandLine).assertError(2, "'3600' has no unit");
    assertThat(directory).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"run -t local -d %s JAR", "check %s SNAPSHOT JAR"})
  void rejectsBackendTtlWithoutUnit(String commandLine) {
    runCommandLine(commandLine.formatted("-Dstate.backend.stateward.ttl.seen=3600"))
        .assertError(2, "state.backend.stateward.ttl.seen", "'3600'", "a unit");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rewrite SNAPSHOT OUT --drop %s",
        "dump SNAPSHOT --operator %s",
        "check --drop %s SNAPSHOT JAR",
        "check --map %s=dedup SNAPSHOT JAR",
        "check --map cart=%s SNAPSHOT JAR",
        "run -t local -s SNAPSHOT --drop %s JAR"
      })
  void rejectsThreeDigitIdPrefix(String commandLine) {
    runCommandLine(commandLine.formatted(CART_ID.substring(0, 3)))
        .assertError(2, "at least 4 digits");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void selectsOperatorByFourDigitIdPrefix() {
    String dump = "dump SNAPSHOT --limit 3 --state %s/total";

    assertThat(runCommandLine(dump.formatted(CART_ID.substring(0, 4))).assertSuccess().out())
        .isEqualTo(runCommandLine(dump.formatted("cart")).assertSuccess().out())
        .hasLineCount(3);
    runCommandLine(dump.formatted(CART_ID.substring(0, 3))).assertError(2, "No state");
  }
}
