package io.stateward.savepoint.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.check.OperatorRestoreResult.Status;
import io.stateward.savepoint.check.RestoreFinding.Code;
import io.stateward.savepoint.io.SelectionException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(180)
class RestoreCheckTest {
  private static final Duration OPEN_TIMEOUT = Duration.ofMinutes(1);
  private static final CounterJob RENAMED = CounterJob.with("uid", "renamed");

  @TempDir static Path directory;
  private static Path canonicalSavepoint;
  private static Path nativeSavepoint;

  @BeforeAll
  static void takeSavepoints() throws Exception {
    Map<SavepointFormatType, Path> savepoints =
        CounterJob.with(
                "execution.checkpointing.dir", directory.resolve("checkpoints").toUri().toString())
            .takeSavepoints(directory);
    canonicalSavepoint = savepoints.get(SavepointFormatType.CANONICAL);
    nativeSavepoint = savepoints.get(SavepointFormatType.NATIVE);
  }

  @Test
  void reportsNoFindingsForUnchangedJob() throws Exception {
    RestoreReport report = checkDeep(CounterJob.ORIGINAL);

    assertThat(report.findings()).isEmpty();
    assertThat(getStatus(report, "numbers")).isEqualTo(Status.RESTORED);
    assertThat(getStatus(report, "counter")).isEqualTo(Status.RESTORED);
  }

  @ParameterizedTest
  @CsvSource({
    "uid, renamed, UNCLAIMED_STATE",
    "key-type, string, KEY_TYPE",
    "pipeline.max-parallelism, 64, MAX_PARALLELISM",
    "parallelism.default, 129, MAX_PARALLELISM",
    "execution.runtime-mode, batch, BACKEND"
  })
  void shallowCheckRejectsIncompatibleJobGraph(String key, String value, Code expected)
      throws Exception {
    RestoreReport report =
        checkShallow(canonicalSavepoint, CounterJob.with(key, value), RestoreRules.NONE);

    assertThat(report.isRestorable()).isFalse();
    assertThat(listErrorCodes(report)).containsOnly(expected);
  }

  @Test
  void onlyDeepCheckRejectsChangedStateType() throws Exception {
    CounterJob job = CounterJob.with("state-type", "string");

    assertThat(checkShallow(canonicalSavepoint, job, RestoreRules.NONE).isRestorable()).isTrue();
    RestoreReport report = checkDeep(job);
    assertThat(listErrorCodes(report)).containsExactly(Code.INCOMPATIBLE_SERIALIZER);
    assertThat(getStatus(report, "counter")).isEqualTo(Status.WOULD_FAIL);
  }

  @Test
  void deepCheckReportsUnregisteredState() throws Exception {
    assertThat(checkDeep(CounterJob.with("state-name", "total")).findings())
        .singleElement()
        .satisfies(finding -> {
          assertThat(finding.code()).isEqualTo(Code.UNUSED_STATE);
          assertThat(finding.message()).contains("count");
        });
  }

  @Test
  void onlyACanonicalSavepointRestoresOnAnotherBackend() throws Exception {
    CounterJob job = CounterJob.with("state.backend.type", "hashmap");

    assertThat(checkShallow(canonicalSavepoint, job, RestoreRules.NONE).findings()).isEmpty();
    assertThat(listErrorCodes(checkShallow(nativeSavepoint, job, RestoreRules.NONE)))
        .containsExactly(Code.BACKEND);
  }

  @Test
  void reportsMissingFileAsError(@TempDir Path copy) throws Exception {
    Files.copy(nativeSavepoint.resolve("_metadata"), copy.resolve("_metadata"));

    assertThat(listErrorCodes(checkShallow(copy, CounterJob.ORIGINAL, RestoreRules.NONE)))
        .containsOnly(Code.MISSING_FILE);
  }

  @Test
  void droppedStateLeavesTheRenamedOperatorEmpty() throws Exception {
    var rules = new RestoreRules(false, List.of("counter"), Map.of(), false);
    RestoreReport report = checkShallow(canonicalSavepoint, RENAMED, rules);

    assertThat(report.isRestorable()).isTrue();
    assertThat(getStatus(report, "counter")).isEqualTo(Status.DROPPED);
    assertThat(getStatus(report, "renamed")).isEqualTo(Status.STARTS_EMPTY);
  }

  @Test
  void allowUnclaimedDoesNotDropTheStateOfAnOperatorThatKeptItsName() throws Exception {
    var rules = new RestoreRules(true, List.of(), Map.of(), false);

    assertThat(listErrorCodes(checkShallow(canonicalSavepoint, RENAMED, rules)))
        .containsExactly(Code.UNCLAIMED_STATE);
  }

  @Test
  void restoresMappedStateIntoRenamedOperator() throws Exception {
    for (RestoreRules rules :
        List.of(
            new RestoreRules(false, List.of(), Map.of("counter", "renamed"), false),
            new RestoreRules(false, List.of(), Map.of(), true))) {
      RestoreReport report = checkShallow(canonicalSavepoint, RENAMED, rules);

      assertThat(report.findings()).as("%s", rules).isEmpty();
      assertThat(getStatus(report, "renamed")).isEqualTo(Status.RESTORED);
    }
  }

  @Test
  void listsUnclaimedStateWithoutAFullCheck() throws Exception {
    try (Snapshot snapshot = Snapshot.open(canonicalSavepoint.toString())) {
      var check = new RestoreCheck(snapshot, RENAMED.createDescription(), RestoreRules.NONE);

      assertThat(check.listUnclaimedOperators())
          .extracting(Operator::uid)
          .containsExactly("counter");
      assertThat(check.findUnclaimedStateErrors())
          .extracting(RestoreFinding::code)
          .containsExactly(Code.UNCLAIMED_STATE);
      assertThat(check.createMappedSnapshotWriter().isNeeded()).isFalse();
    }
  }

  @Test
  void rejectsRuleThatSelectsNoOperator() {
    var rules = new RestoreRules(false, List.of("unknown"), Map.of(), false);

    assertThatThrownBy(() -> checkShallow(canonicalSavepoint, RENAMED, rules))
        .isInstanceOf(SelectionException.class)
        .hasMessageContaining("'unknown'");
  }

  private static RestoreReport checkShallow(Path savepoint, CounterJob job, RestoreRules rules)
      throws Exception {
    try (Snapshot snapshot = Snapshot.open(savepoint.toString())) {
      return new RestoreCheck(snapshot, job.createDescription(), rules)
          .checkShallow(createTarget(), OPEN_TIMEOUT);
    }
  }

  private static RestoreReport checkDeep(CounterJob job) throws Exception {
    try (Snapshot snapshot = Snapshot.open(canonicalSavepoint.toString())) {
      return new RestoreCheck(snapshot, job.createDescription(), RestoreRules.NONE)
          .checkDeep(createTarget(), OPEN_TIMEOUT);
    }
  }

  private static DeploymentTarget createTarget() {
    return DeploymentTarget.of(
        null,
        new Configuration(),
        Map.of("STATEWARD_RUN_DIR", directory.resolve("run").toString()));
  }

  private static List<Code> listErrorCodes(RestoreReport report) {
    return report.findings().stream()
        .filter(RestoreFinding::isError)
        .map(RestoreFinding::code)
        .toList();
  }

  private static Status getStatus(RestoreReport report, String uid) {
    return report.outcomes().stream()
        .filter(outcome -> uid.equals(outcome.subject().uid()))
        .findFirst()
        .orElseThrow()
        .status();
  }
}
