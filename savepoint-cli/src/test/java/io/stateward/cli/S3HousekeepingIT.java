package io.stateward.cli;

import static io.stateward.savepoint.S3Server.BUCKET_URI;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.config.FlinkConfigurations;
import io.stateward.savepoint.S3Server;
import io.stateward.testdata.history.SequenceCheckCluster;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// `ls`, `prune`, `gc` and `savepoint -d` on snapshots that unmodified Flink wrote to an S3 server,
/// with and without entropy injection. The commands are not given `s3.entropy.key`.
class S3HousekeepingIT {
  private static final String ENTROPY_KEY = "_entropy_";

  @TempDir static Path directory;
  private static S3Server server;
  private static SequenceCheckCluster cluster;
  private static Map<String, String> environment;

  @BeforeAll
  static void startServers() throws Exception {
    server = S3Server.start(directory);
    environment = server.createEnvironment(Map.of());
    Map<String, String> settings = new HashMap<>(server.getSettings());
    settings.put("s3.entropy.key", ENTROPY_KEY);
    FlinkConfigurations.applyToFileSystems(Configuration.fromMap(settings));
    cluster = new SequenceCheckCluster(3);
  }

  @AfterAll
  static void stopServers() throws Exception {
    try (var _ = server) {
      cluster.close();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "plain/app",
        "middle/_entropy_/app",
        "last/_entropy_",
        "partial/a-_entropy_-z/app"
      })
  void listsCollectsAndPrunesCheckpoints(String configuredPath) throws Exception {
    String configured = toUri(configuredPath);
    String rootPrefix = configuredPath.substring(0, configuredPath.indexOf('/'));
    List<String> checkpoints = writeCheckpoints(configured, 3);
    String jobId = Path.of(toKey(checkpoints.getFirst())).getParent().getFileName().toString();
    String jobPath = configuredPath.replace(ENTROPY_KEY, "Zz09") + "/" + jobId;
    assertThat(listKeys(rootPrefix)).isEqualTo(readReferencedKeys(checkpoints));

    for (String target : List.of(configured, toUri(rootPrefix))) {
      assertThat(FileTreeUtils.getSnapshotStatuses(runCommand("ls", "--json", target)))
          .containsOnlyKeys(checkpoints)
          .allSatisfy((_, status) -> assertThat(status).isEqualTo("complete"));
    }

    for (String target : List.of(configured, configured + "/" + jobId, toUri(rootPrefix))) {
      writeOrphan(jobPath + "/shared");
      writeOrphan(jobPath + "/chk-77");
      backdateObjects(rootPrefix);
      String recentOrphan = writeOrphan(jobPath + "/shared");
      assertThat(FileTreeUtils.getSnapshotStatuses(runCommand("ls", "--json", toUri(rootPrefix))))
          .containsEntry(checkpoints.getFirst().replaceFirst("chk-\\d+$", "chk-77"), "unfinished");
      runCommand("gc", target, "--yes").assertSuccess();
      Set<String> expected = readReferencedKeys(checkpoints);
      expected.add(recentOrphan);
      assertThat(listKeys(rootPrefix)).isEqualTo(expected);
      Files.delete(server.getObjectFile(recentOrphan));
    }

    runCommand("prune", configured, "--keep-last=1", "--yes").assertSuccess();
    assertThat(listKeys(rootPrefix)).isEqualTo(readReferencedKeys(List.of(checkpoints.getLast())));
    assertThat(cluster.restoreAndVerify(checkpoints.getLast())).isPositive();
  }

  @Test
  void rejectsGcOfEntropyPrefix() throws Exception {
    writeCheckpoints(toUri("prefix/_entropy_/app"), 1);
    backdateObjects("prefix");
    Set<String> before = listKeys("prefix");
    for (String parentName : List.of("/shared/", "/chk-1/")) {
      String dataFile =
          before.stream()
              .filter(key -> key.contains(parentName) && !key.endsWith("_metadata"))
              .findFirst()
              .orElseThrow();
      for (Path target = Path.of(dataFile).getParent();
          target.getNameCount() > 1;
          target = target.getParent()) {
        runCommand("gc", toUri(target.toString()), "--yes").assertError(3, "entropy prefix");
        runCommand("prune", toUri(target.toString()), "--keep-last=0", "--yes").assertSuccess();
      }
    }
    assertThat(listKeys("prefix")).isEqualTo(before);
  }

  @Test
  void skipsApplicationNameOfEntropyPrefixLength() throws Exception {
    writeCheckpoints(toUri("similar/_entropy_/app"), 1);
    String other = writeCheckpoints(toUri("similar/prod/app"), 1).getFirst();
    writeOrphan(Path.of(toKey(other)).resolveSibling("shared").toString());
    backdateObjects("similar");
    Set<String> before = listKeys("similar");

    runCommand("gc", toUri("similar/_entropy_/app"), "--yes").assertSuccess();
    assertThat(listKeys("similar")).isEqualTo(before);
  }

  @Test
  void keepsOriginalWhenPruningBackupAtShorterPath() throws Exception {
    writeCheckpoints(toUri("backup/prod/app"), 2);
    Set<String> original = listKeys("backup/prod");
    FileTreeUtils.copyTree(
        server.getObjectFile("backup/prod/app"), server.getObjectFile("backup/app"));
    backdateObjects("backup");

    assertThat(
            runCommand("prune", toUri("backup/app"), "--keep-last=1", "--yes")
                .assertSuccess()
                .out())
        .contains("Deleted 1 snapshot");
    assertThat(listKeys("backup/prod")).isEqualTo(original);
  }

  @Test
  void retainsFilesClaimedBySuccessorJob() throws Exception {
    String configured = toUri("claim/_entropy_/app");
    String predecessor = writeCheckpoints(configured, 1).getFirst();
    String checkpoint;
    try (var job =
        cluster.startJob(
            1,
            Map.of(
                "execution.checkpointing.dir", configured,
                "execution.state-recovery.path", predecessor,
                "execution.state-recovery.claim-mode", "CLAIM"))) {
      checkpoint = job.takeCheckpoint();
    }
    String predecessorJob = Path.of(toKey(predecessor)).getParent().getFileName().toString();
    Set<String> expected = readReferencedKeys(List.of(checkpoint));
    assertThat(expected).anyMatch(key -> key.contains(predecessorJob));
    backdateObjects("claim");

    runCommand("savepoint", "-d", predecessor).assertSuccess();
    runCommand("gc", configured, "--yes").assertSuccess();

    assertThat(listKeys("claim")).isEqualTo(expected);
    assertThat(cluster.restoreAndVerify(checkpoint)).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"savepoints-plain", "savepoints-random/_entropy_"})
  void deletesAllFilesOfSavepoint(String configuredPath) throws Exception {
    String rootPrefix = configuredPath.replace("/" + ENTROPY_KEY, "");
    String checkpointDirectory = toUri("checkpoints-" + configuredPath + "/app");
    List<String> savepoints = new ArrayList<>();
    try (var job =
        cluster.startJob(1, Map.of("execution.checkpointing.dir", checkpointDirectory))) {
      for (int index = 0; index < 3; index++) {
        savepoints.add(job.takeSavepoint(toUri(configuredPath), SavepointFormatType.NATIVE));
      }
      job.takeCheckpoint();
    }
    backdateObjects(rootPrefix);
    String search = "-Dexecution.checkpointing.dir=" + checkpointDirectory;
    String literal = savepoints.get(1).replace(rootPrefix, configuredPath);
    runCommand("verify", literal).assertSuccess();
    runCommand("savepoint", "-d", literal).assertError(3, "claim mode");

    runCommand("savepoint", "-d", literal, search).assertSuccess();
    assertThat(listKeys(rootPrefix))
        .isEqualTo(readReferencedKeys(List.of(savepoints.getFirst(), savepoints.getLast())));

    runCommand("prune", toUri(configuredPath), "--keep-last=1", "--yes", search).assertSuccess();
    assertThat(listKeys(rootPrefix)).isEqualTo(readReferencedKeys(List.of(savepoints.getLast())));
    assertThat(cluster.restoreAndVerify(savepoints.getLast())).isPositive();
  }

  @Test
  void readsEntropyKeyFromConfiguration() throws Exception {
    List<String> checkpoints = writeCheckpoints(toUri("custom/_entropy_/app"), 1);
    String target = toUri("custom/RANDOM/app");
    runCommand("ls", target).assertError(3, "does not exist");
    assertThat(
            FileTreeUtils.getSnapshotStatuses(
                runCommand("ls", "--json", target, "-Ds3.entropy.key=RANDOM")))
        .containsOnlyKeys(checkpoints);
  }

  private static CliResult runCommand(Object... arguments) {
    return CliResult.runWithEnvironment(environment, arguments);
  }

  private static String toUri(String key) {
    return BUCKET_URI + "/" + key;
  }

  private static String toKey(String uri) {
    return uri.substring(BUCKET_URI.length() + 1);
  }

  private static List<String> writeCheckpoints(String directoryUri, int count) throws Exception {
    List<String> checkpoints = new ArrayList<>();
    try (var job = cluster.startJob(1, Map.of("execution.checkpointing.dir", directoryUri))) {
      while (checkpoints.size() < count) {
        checkpoints.add(job.takeCheckpoint());
      }
    }
    return checkpoints;
  }

  /// Creates an unreferenced data file below `prefix`, and returns its key.
  private static String writeOrphan(String prefix) throws IOException {
    return prefix
        + "/"
        + SyntheticJobDirectory.writeDataFile(server.getObjectFile(prefix)).getFileName();
  }

  private static void backdateObjects(String prefix) {
    SyntheticJobDirectory.backdateFiles(server.getObjectFile(prefix));
  }

  private static Set<String> listKeys(String prefix) throws IOException {
    return new TreeSet<>(
        server.listKeys().stream().filter(key -> key.startsWith(prefix + "/")).toList());
  }

  /// The keys of the objects that `snapshots` consist of, according to Flink's own reader.
  private static Set<String> readReferencedKeys(List<String> snapshots) throws IOException {
    Set<String> keys = new TreeSet<>();
    for (String snapshot : snapshots) {
      String metadataKey = toKey(snapshot) + "/_metadata";
      keys.add(metadataKey);
      try (var in = new DataInputStream(Files.newInputStream(server.getObjectFile(metadataKey)))) {
        ClassLoader loader = S3HousekeepingIT.class.getClassLoader();
        streamHandles(Checkpoints.loadCheckpointMetadata(in, loader, snapshot))
            .flatMap(handle -> handle.maybeGetPath().stream())
            .forEach(path -> keys.add(toKey(path.toString())));
      }
    }
    return keys;
  }

  private static Stream<StreamStateHandle> streamHandles(CheckpointMetadata metadata) {
    List<StreamStateHandle> handles = new ArrayList<>();
    for (var operator : metadata.getOperatorStates()) {
      for (var subtask : operator.getStates()) {
        subtask.getManagedOperatorState().forEach(it -> handles.add(it.getDelegateStateHandle()));
        for (var keyed : subtask.getManagedKeyedState()) {
          var database = (IncrementalRemoteKeyedStateHandle) keyed;
          handles.add(database.getMetaDataStateHandle());
          database.getSharedState().forEach(file -> handles.add(file.getHandle()));
          database.getPrivateState().forEach(file -> handles.add(file.getHandle()));
        }
      }
    }
    return handles.stream();
  }
}
