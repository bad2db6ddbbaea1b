package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.cli.JobVariant.Sql;
import io.stateward.cli.RestoreTestUtils.PreparedRestore;
import io.stateward.cli.RestoreTestUtils.SavedJob;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/// `run -s` rejects a restore that would lose state, and its suggested fix restores the expected
/// state.
@Timeout(240)
class SafeRestoreTest {
  private static final String UIDS = "source:S,uid keyed:A,uid,name list:B,uid,name";
  private static final String NAMES = "source:S keyed:A,name keyed:B,name";
  private static final String CHAINED = "source:S list:A,name list:B,name";
  private static final String SUGGESTED_FLAGS_PATTERN =
      "(?m)fix: (?:Restore|Discard it) with ([^,.\n]+)";

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "removed|" + UIDS + "|source:S,uid keyed:A,uid,name|--drop B",
        "chaining off|"
            + CHAINED
            + "|"
            + CHAINED
            + " -Dpipeline.operator-chaining=false|--match-by-name",
        "swapped|source:S keyed:A,state keyed:B,state|source:S keyed:B,state keyed:A,state|--map \\S+ --map \\S+",
        "first removed|" + CHAINED + "|source:S list:B,name|--match-by-name --drop \\S+"
      })
  void restoresExpectedStateWithSuggestedFlags(
      String change, String oldSpec, String newSpec, String expectedFlags) throws Exception {
    PreparedRestore next = prepareRestore(oldSpec, newSpec);
    Path savepoint = next.from().savepoint();
    byte[] metadata = Files.readAllBytes(savepoint.resolve("_metadata"));

    String flags =
        JobTestUtils.findFirstGroup(SUGGESTED_FLAGS_PATTERN, assertRestoreRejected(next));

    assertThat(flags).as(change).matches(expectedFlags);
    assertRestoreSucceeds(next, savepoint, flags.split(" ", -1));
    assertThat(savepoint.resolve("_metadata")).hasBinaryContent(metadata);
  }

  @ParameterizedTest
  @CsvSource({"state=new,--rename-state A/memory=new", "max=64,--max-parallelism 64"})
  void restoresExpectedStateAfterSuggestedRewrite(String option, String edit) throws Exception {
    PreparedRestore next = prepareRestore(UIDS, UIDS.replace("A,", "A," + option + ","));

    String command =
        JobTestUtils.findFirstGroup(
            "(?m)the result of: stateward (rewrite .*)$", assertRestoreRejected(next));

    assertThat(command).endsWith(edit);
    Path edited = temp.resolve("edited");
    CliResult.run((Object[]) command.replaceFirst("\\S+-edited", "" + edited).split(" ", -1))
        .assertSuccess();
    assertRestoreSucceeds(next, edited, "--no-check");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void restoresSqlJobAfterChainingChange(boolean wasChained) throws Exception {
    var unchained = new Sql("SET 'pipeline.operator-chaining' = 'false';");
    SavedJob saved = RestoreTestUtils.takeSavepoint(wasChained ? new Sql("") : unchained);
    PreparedRestore next =
        RestoreTestUtils.prepareRestore(saved, wasChained ? unchained : new Sql(""));

    assertRestoreSucceeds(next, saved.savepoint(), "--match-by-name");
  }

  @Test
  void copiesMappedStateOnlyForClaimOrOtherDirectory() throws Exception {
    String inFiles = " -Dexecution.checkpointing.data-inline-threshold=0";
    SavedJob saved =
        RestoreTestUtils.takeSavepoint(new SpecJob(UIDS + inFiles), SavepointFormatType.NATIVE);
    var renamed = new SpecJob(UIDS.replace("S,uid", "S,uid=in").replace("A,uid", "A,uid=new"));
    Set<Path> original = FileTreeUtils.listFiles(saved.savepoint());
    assertThat(original).hasSizeGreaterThan(3);
    String[] flags = {"--map", "S=in", "--map", "A=new", "--no-check", "--mapped-dir", "" + temp};
    String[] defaultDirectoryFlags = Arrays.copyOf(flags, flags.length - 2);

    CliResult run =
        assertRestoreSucceeds(
            RestoreTestUtils.prepareRestore(saved, renamed),
            saved.savepoint(),
            defaultDirectoryFlags);

    assertThat(run.out()).contains("Giving the state of A (A) to new (A)");
    Path sibling = FileTreeUtils.toPath(JobTestUtils.findFirstGroup("by way of (\\S+)", run.err()));
    assertThat(FileTreeUtils.listFiles(sibling))
        .singleElement()
        .matches(file -> file.endsWith("_metadata"));
    String search = "--search=" + temp;
    FileTreeUtils.runAndAssertUnchanged(
            sibling.getParent(), "savepoint", "-d", saved.savepoint(), search)
        .assertError(3, sibling + " still uses its files");

    assertRestoreSucceeds(
        RestoreTestUtils.prepareRestore(saved, renamed), saved.savepoint(), flags);

    JsonNode mappedSnapshot =
        CliResult.run("ls", "--json", temp).assertSuccess().parseJson().at("/snapshots/0");
    assertThat(mappedSnapshot.get("status").asString()).isEqualTo("complete");
    assertThat(mappedSnapshot.get("sharedBytes").asLong()).isZero();

    PreparedRestore claiming = RestoreTestUtils.prepareRestore(saved, renamed);
    CliResult claimed =
        assertRestoreSucceeds(
            claiming,
            saved.savepoint(),
            Stream.concat(Stream.of("--claimMode", "claim"), Stream.of(flags))
                .toArray(String[]::new));

    Path copy =
        FileTreeUtils.toPath(JobTestUtils.findFirstGroup("by way of (\\S+)", claimed.err()));
    assertThat(copy.getParent()).isEqualTo(temp);
    assertThat(copy).as("the claimed copy").doesNotExist();
    assertThat(temp.toFile().list()).hasSize(1);
    assertThat(FileTreeUtils.listFiles(saved.savepoint())).isEqualTo(original);
  }

  @Test
  void dropsOnlyNamedOperatorEvenWithoutCheck() throws Exception {
    PreparedRestore next = prepareRestore(UIDS, "source:S,uid");

    assertThat(assertRestoreRejected(next, "--drop", "B"))
        .contains("A (A)")
        .doesNotContain("B (B)");
    assertThat(assertRestoreRejected(next, "--drop", "B", "--no-check")).contains("A (A)");
    runRestore(next, "--drop", "C").assertError(2, "'C'", "A (A)");
    runRestore(next, "--map", "A").assertError(2, "OLD=NEW");
    runRestore(next, "--map", "A=C").assertError(2, "The job has no operator", "'C'");
    shell.run(next.buildCommand("run", "--drop", "B")).assertError(2, "need a snapshot");
  }

  @Test
  void submitsJobAfterOperatorCheckTimeout() throws Exception {
    PreparedRestore next = prepareRestore(UIDS, UIDS.replace("A,", "A,hangs,"));

    CliResult run = assertRestoreSucceeds(next, next.from().savepoint(), "--check-timeout", "1s");

    assertThat(run.err()).containsPattern("unverified: A \\(A\\): .* more than 1 s");
  }

  @ParameterizedTest
  @ValueSource(strings = {"execution.state-recovery.path", "execution.savepoint.path"})
  void checksSnapshotPathFromConfiguration(String key) throws Exception {
    Path savepoint = RestoreTestUtils.takeSavepoint(new SpecJob(UIDS)).savepoint();
    Path script =
        Files.writeString(
            temp.resolve("job.sql"),
            """
            SET '%s' = '%s';
            CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
            INSERT INTO nowhere VALUES (1);
            """
                .formatted(key, savepoint));
    PreparedRestore next = prepareRestore(UIDS, "source:S,uid");

    assertThat(shell.run("run", script).assertExitCode(1).err()).contains("unclaimed-state: A (A)");
    assertThat(
            shell
                .run(next.buildCommand("run", "-D" + key + "=" + savepoint))
                .assertExitCode(1)
                .err())
        .contains("unclaimed-state: A (A)");
  }

  @Test
  void validatesTtlSettingsWithOrWithoutSnapshot() throws Exception {
    PreparedRestore next = prepareRestore(NAMES, NAMES);
    String ttl = "-Dstate.backend.stateward.ttl.";

    assertThat(shell.run(next.buildCommand("run", ttl + "memory=1h")).assertExitCode(1).err())
        .contains("ttl-setting", "several operators", "nothing was submitted");
    shell.run(next.buildCommand("run", ttl + "memory=soon")).assertError(2, "must be a duration");
    Path savepoint = next.from().savepoint();
    assertThat(
            shell
                .run(next.buildCommand("check", savepoint, ttl + "memroy=1h"))
                .assertSuccess()
                .out())
        .contains("ttl.memroy names no state");
  }

  @Test
  void listsIgnoredRocksDbOptionsOnlyForStatewardsBackend() throws Exception {
    PreparedRestore next = prepareRestore(NAMES, NAMES);
    Path savepoint = next.from().savepoint();
    String ignoredKey = "state.backend.rocksdb.block.cache-size";
    String ignored = "-D" + ignoredKey + "=1g";
    String honoured = "-Dstate.backend.rocksdb.metrics.estimate-num-keys=true";
    Path script =
        Files.writeString(
            temp.resolve("job.sql"),
            """
            SET '%s' = '1g';
            CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
            INSERT INTO nowhere VALUES (1);
            """
                .formatted(ignoredKey));

    for (String output :
        List.of(
            shell.run("run", honoured, script).assertSuccess().err(),
            shell
                .run(next.buildCommand("check", savepoint, ignored, honoured))
                .assertSuccess()
                .out(),
            assertRestoreSucceeds(next, savepoint, ignored, honoured).err())) {
      assertThat(output).contains("ignored-option", ignoredKey).doesNotContain("estimate-num-keys");
    }
    assertThat(
            shell
                .run(next.buildCommand("check", savepoint, ignored, "-Dstate.backend.type=rocksdb"))
                .assertSuccess()
                .out())
        .doesNotContain("ignored-option");
  }

  private static PreparedRestore prepareRestore(String oldSpec, String newSpec) throws Exception {
    return RestoreTestUtils.prepareRestore(
        RestoreTestUtils.takeSavepoint(new SpecJob(oldSpec)), new SpecJob(newSpec));
  }

  private CliResult runRestore(PreparedRestore next, Object... flags) {
    return shell.run(
        next.buildCommand(
            Stream.concat(Stream.of("run", "-s", next.from().savepoint()), Stream.of(flags))
                .toArray()));
  }

  private String assertRestoreRejected(PreparedRestore next, Object... flags) {
    CliResult run = runRestore(next, flags).assertExitCode(1);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).contains("nothing was submitted");
    return run.err();
  }

  private CliResult assertRestoreSucceeds(PreparedRestore next, Path snapshot, String... flags)
      throws Exception {
    CliResult run =
        RestoreTestUtils.runUntilReported(
            shell, next, Stream.concat(Stream.of("-s", snapshot), Stream.of(flags)).toArray());
    assertThat(next.hasRestoredExpectedState())
        .as("every operator restored the expected state")
        .isTrue();
    return run;
  }
}
