package io.stateward.cli;

import static io.stateward.cli.JobTestUtils.parseJobId;
import static io.stateward.cli.JobTestUtils.parseSavepointPath;
import static io.stateward.testdata.cluster.FailoverHdfs.NAMESERVICE;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.housekeeping.CopySnapshot;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import io.stateward.testdata.cluster.FailoverHdfs;
import io.stateward.testdata.cluster.Hdfs;
import io.stateward.testdata.cluster.KerberizedHdfs;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Runs the commands against an HA nameservice with two NameNodes, and against HDFS with Kerberos.
@Timeout(400)
class ProductionHdfsIT {
  private static FailoverHdfs hdfs;

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;
  private final String testDirectory = "/" + UUID.randomUUID();

  @BeforeAll
  static void startHdfs(@TempDir Path directory) throws IOException {
    hdfs = new FailoverHdfs(directory);
  }

  @AfterAll
  static void stopHdfs() throws IOException {
    hdfs.close();
  }

  private static CliResult runCommand(Object... args) {
    return CliResult.runWithEnvironment(hdfs.getEnvironment(), args);
  }

  private static CliResult runAs(String user, Object... args) {
    Map<String, String> environment = new HashMap<>(hdfs.getEnvironment());
    environment.put("HADOOP_USER_NAME", user);
    return CliResult.runWithEnvironment(environment, args);
  }

  private static org.apache.hadoop.fs.Path toHadoopPath(Object path) {
    return new org.apache.hadoop.fs.Path(path.toString());
  }

  private static boolean exists(String path) throws IOException {
    return hdfs.getFileSystem().exists(toHadoopPath(path));
  }

  private void uploadJobDirectory(SyntheticJobDirectory job) throws IOException {
    hdfs.getFileSystem()
        .copyFromLocalFile(
            toHadoopPath(job.directory().toUri()), toHadoopPath(testDirectory + "/job"));
    // The upload order is arbitrary, and `prune` also retains the checkpoints modified last.
    long uploadTime = System.currentTimeMillis();
    for (var metadata :
        hdfs.getFileSystem().globStatus(toHadoopPath(testDirectory + "/job/chk-*/_metadata"))) {
      hdfs.getFileSystem().setTimes(metadata.getPath(), uploadTime, -1);
    }
  }

  private Path createCheckpoint(int files, int size) throws IOException {
    SyntheticJobDirectory job = SyntheticJobDirectory.create(temp.resolve("local"));
    Path[] tables = new Path[files];
    for (int index = 0; index < files; index++) {
      tables[index] = SyntheticJobDirectory.writeDataFile(job.directory().resolve("shared"), size);
    }
    SyntheticJobDirectory.backdateFiles(temp);
    return job.writeCheckpoint(1, tables);
  }

  private static void assertSameFiles(Path copy, Path checkpoint) throws IOException {
    for (Path table : FileTreeUtils.listFiles(checkpoint.resolveSibling("shared"))) {
      Path copied = copy.resolve(table.getFileName());
      assertThat(copied).hasSameBinaryContentAs(table);
      assertThat(Files.getLastModifiedTime(copied)).isEqualTo(Files.getLastModifiedTime(table));
    }
  }

  @Test
  void copiesAcrossFailoverAndBetweenClusters() throws IOException {
    Path checkpoint = createCheckpoint(80, 10_000);
    var failedOver = new AtomicBoolean();
    ProgressListener failOverHalfWay =
        (done, total) -> {
          if (done > total / 3 && !failedOver.getAndSet(true)) {
            try {
              hdfs.failOver();
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          }
        };
    try (var storage = new Storage(hdfs.getEnvironment(), Map.of())) {
      CopySnapshot.plan(Snapshot.open(checkpoint.toString(), storage), null)
          .write(
              Location.parse(NAMESERVICE + testDirectory), CopySnapshot.THREADS, failOverHalfWay);
    }
    assertThat(failedOver).isTrue();
    String other = Hdfs.getShared().createDirectory();
    runCommand("copy", "hdfs://" + testDirectory, other).assertSuccess();
    runCommand("copy", other, temp.resolve("back")).assertSuccess();
    assertSameFiles(temp.resolve("back"), checkpoint);
  }

  @Test
  void resumesKilledCopy() throws Exception {
    Path checkpoint = createCheckpoint(12, 5_000_000);
    LauncherProcess.Invocation copy =
        LauncherProcess.of(temp, shell)
            .withEnvironment(hdfs.getEnvironment())
            .start("copy", checkpoint, NAMESERVICE + testDirectory, "--threads=1");
    try {
      JobTestUtils.waitUntil(
          "some files",
          () ->
              exists(testDirectory)
                  && hdfs.getFileSystem().listStatus(toHadoopPath(testDirectory)).length > 2);
    } finally {
      copy.process().destroyForcibly().waitFor();
    }
    assertThat(exists(testDirectory + "/_metadata")).isFalse();
    assertThat(
            runCommand("copy", checkpoint, NAMESERVICE + testDirectory, "--json")
                .assertSuccess()
                .parseJson()
                .get("resumedFiles")
                .asInt())
        .isBetween(1, 11);
    runCommand("copy", NAMESERVICE + testDirectory, temp.resolve("back")).assertSuccess();
    assertSameFiles(temp.resolve("back"), checkpoint);
  }

  @Test
  void normalizesAuthoritiesAndDeletesToTrash() throws IOException {
    SyntheticJobDirectory job = SyntheticJobDirectory.create(temp.resolve("job"));
    List<String> names = List.of("hdfs://", hdfs.getStandbyUri(), hdfs.getActiveUri(), NAMESERVICE);
    List<String> tables = new ArrayList<>();
    for (String name : names) {
      Path table = job.writeSharedFile();
      tables.add(testDirectory + "/job/shared/" + table.getFileName());
      job.withUri(name + testDirectory + "/job").writeCheckpoint(tables.size(), table);
    }
    String orphan = testDirectory + "/job/shared/" + job.writeSharedFile().getFileName();
    uploadJobDirectory(job);
    String trash = hdfs.getFileSystem().getHomeDirectory() + "/.Trash/Current";

    assertThat(
            FileTreeUtils.getSnapshotStatuses(
                    runCommand("ls", "--json", NAMESERVICE + testDirectory))
                .values())
        .hasSize(4)
        .containsOnly("complete");
    CliResult.run("gc", hdfs.getActiveUri() + testDirectory, "--older-than=0s", "--yes")
        .assertError(3, "cannot be matched");
    for (String name : List.of("hdfs://", hdfs.getActiveUri(), NAMESERVICE)) {
      assertThat(
              runCommand("gc", name + testDirectory, "--older-than=0s", "--json")
                  .assertSuccess()
                  .parseJson()
                  .get("files"))
          .hasSize(1);
    }
    assertThat(
            runCommand("gc", "hdfs://" + testDirectory, "--older-than=0s", "--yes")
                .assertSuccess()
                .out())
        .contains("into the trash");
    assertThat(exists(trash + orphan)).isTrue();

    runCommand(
            "prune",
            NAMESERVICE + testDirectory,
            "--keep-last=2",
            "--older-than=0s",
            "--yes",
            "--search",
            hdfs.getActiveUri() + testDirectory)
        .assertSuccess();
    for (String deleted :
        List.of(tables.get(0), tables.get(1), testDirectory + "/job/chk-2/_metadata")) {
      assertThat(exists(deleted)).isFalse();
      assertThat(exists(trash + deleted)).isTrue();
    }
    runCommand("savepoint", "-d", NAMESERVICE + testDirectory + "/job/chk-3", "--skip-trash")
        .assertSuccess();
    assertThat(exists(trash + testDirectory + "/job/chk-3")).isFalse();
    assertThat(FileTreeUtils.getSnapshotStatuses(runCommand("ls", "--json", "hdfs:///")))
        .containsEntry(NAMESERVICE + testDirectory + "/job/chk-4", "complete")
        .allSatisfy(
            (path, _) -> assertThat(path).doesNotContain(".Trash", testDirectory + "/job/chk-3"));
  }

  @Test
  void callsNameNodePerDirectoryNotPerFile() throws IOException {
    Hdfs plain = Hdfs.getShared();
    String job = plain.createDirectory() + "/job";
    List<StreamStateHandle> tables = new ArrayList<>();
    for (int index = 0; index < 400; index++) {
      tables.add(
          SyntheticJobDirectory.createAbsoluteHandle(job + "/shared/" + UUID.randomUUID(), 0));
      plain
          .getFileSystem()
          .create(toHadoopPath(tables.getLast().maybeGetPath().orElseThrow()))
          .close();
    }
    Path checkpoint = SyntheticJobDirectory.create(temp).writeCheckpoint(1, tables.subList(0, 200));
    plain
        .getFileSystem()
        .copyFromLocalFile(toHadoopPath(checkpoint.toUri()), toHadoopPath(job + "/chk-1"));
    long before = plain.getRpcCount();
    assertThat(
            CliResult.run("gc", job, "--older-than=0s", "--json")
                .assertSuccess()
                .parseJson()
                .get("files"))
        .hasSize(200);
    assertThat(FileTreeUtils.getSnapshotStatuses(job).values()).containsExactly("complete");
    assertThat(plain.getRpcCount() - before).isLessThan(100);
  }

  @Test
  void retainsOpenMergedFile() throws IOException {
    uploadJobDirectory(SyntheticJobDirectory.create(temp.resolve("job")));
    String id = "0".repeat(32);
    String file =
        testDirectory + "/job/shared/job_" + id + "_op_" + id + "_0_1/" + UUID.randomUUID();
    try (var _ = hdfs.getFileSystem().create(toHadoopPath(file))) {
      runCommand("gc", NAMESERVICE + testDirectory, "--older-than=0s", "--yes").assertSuccess();
      assertThat(exists(file)).isTrue();
    }
    runCommand("gc", NAMESERVICE + testDirectory, "--older-than=0s", "--yes").assertSuccess();
    assertThat(exists(file)).isFalse();
  }

  @Test
  void reportsCauseOfHdfsErrors() throws IOException {
    Path checkpoint = createCheckpoint(3, 100);
    String out = NAMESERVICE + testDirectory + "/copy";
    var files = hdfs.getFileSystem();
    files.mkdirs(toHadoopPath(testDirectory), new FsPermission("700"));
    files.setOwner(toHadoopPath(testDirectory), "flink", null);
    runAs("guest", "copy", checkpoint, out)
        .assertError(3, "permission denied", "user=guest", "HADOOP_USER_NAME");
    runCommand("ls", hdfs.getStandbyUri() + testDirectory).assertError(3, "standby", "nameservice");

    files.setSafeMode(SafeModeAction.ENTER);
    try {
      runCommand("copy", checkpoint, out).assertError(3, "safe mode");
    } finally {
      files.setSafeMode(SafeModeAction.LEAVE);
    }
    files.setQuota(toHadoopPath(testDirectory), 3, HdfsConstants.QUOTA_DONT_SET);
    runAs("flink", "copy", checkpoint, out)
        .assertError(3, "quota is exhausted", "NameSpace", testDirectory);
    files.setQuota(toHadoopPath(testDirectory), HdfsConstants.QUOTA_RESET, 1000);
    runAs("flink", "copy", checkpoint, out)
        .assertError(3, "quota is exhausted", "DiskSpace", testDirectory);
    files.setQuota(
        toHadoopPath(testDirectory), HdfsConstants.QUOTA_RESET, HdfsConstants.QUOTA_RESET);
    runAs("flink", "copy", checkpoint, out).assertSuccess();
    assertThat(files.getFileStatus(toHadoopPath(out + "/_metadata")).getOwner()).isEqualTo("flink");

    runAs("flink", "savepoint", "-d", out)
        .assertError(3, "trash", "permission denied", "--skip-trash");
    runAs("flink", "savepoint", "-d", out, "--skip-trash").assertSuccess();
    assertThat(exists(out)).isFalse();
  }

  @Test
  void runsJobLifecycleAcrossFailover() throws Exception {
    runJobLifecycle(
        LauncherProcess.of(temp, shell).withEnvironment(hdfs.getEnvironment()),
        NAMESERVICE + testDirectory,
        hdfs::failOver);
  }

  @Test
  void runsJobLifecycleWithKerberos() throws Exception {
    try (var secure = new KerberizedHdfs(Files.createDirectory(temp.resolve("secure")))) {
      LauncherProcess unauthenticated =
          LauncherProcess.of(temp, shell).withEnvironment(secure.getEnvironment());
      Path conf = Files.createDirectory(temp.resolve("conf"));
      Files.writeString(
          conf.resolve("config.yaml"),
          "security.kerberos.login:\n  keytab: %s\n  principal: %s\n"
              .formatted(secure.getKeytab(), KerberizedHdfs.PRINCIPAL));
      LauncherProcess withKeytab =
          unauthenticated.withEnvironment(Map.of("FLINK_CONF_DIR", conf.toString()));
      runJobLifecycle(withKeytab, "hdfs:///flink", () -> {});

      LauncherProcess withTicket =
          unauthenticated.withEnvironment(Map.of("KRB5CCNAME", "FILE:" + secure.getTicketCache()));
      withTicket.run("verify", "hdfs:///flink/copy").assertSuccess();
      unauthenticated
          .withEnvironment(Map.of("KRB5CCNAME", secure.getExpiredTicketCache().toString()))
          .run("ls", "hdfs:///flink")
          .assertError(3, "ticket", "expired", "kinit");
      withKeytab
          .run("ls", "hdfs:///flink", "-Dsecurity.kerberos.login.principal=other")
          .assertError(3, "the keytab has no key for that principal");
      CliResult.run("ls", secure.getUri() + "/flink").assertError(3, "requires Kerberos");
    }
  }

  private interface FaultInjector {
    void injectFault() throws IOException;
  }

  /// Runs, snapshots, prunes, copies and restores a job through the launcher, whose class path has
  /// only the minimal HDFS client.
  private void runJobLifecycle(
      LauncherProcess stateward, String rootUri, FaultInjector faultInjector) throws Exception {
    String directory = "-Dexecution.checkpointing.dir=" + rootUri + "/checkpoints";
    Path jar = JobTestUtils.getExamplePath("dedup.jar");
    String job =
        parseJobId(
            stateward.run(
                "run",
                "-d",
                directory,
                "-Dexecution.checkpointing.interval=1d",
                "-Dexecution.checkpointing.num-retained=5",
                "-Dexecution.checkpointing.data-inline-threshold=0",
                "-Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION",
                jar));
    shell.run("checkpoint", job).assertSuccess();
    faultInjector.injectFault();
    String savepoint = parseSavepointPath(shell.run("savepoint", job, rootUri + "/savepoints"));
    shell.run("checkpoint", job).assertSuccess();
    shell.run("cancel", job).assertSuccess();

    assertThat(stateward.run("inspect", savepoint).assertSuccess().out()).contains("dedup");
    assertThat(
            stateward
                .run("prune", rootUri, "--keep-last=1", "--older-than=0s", "--yes")
                .assertSuccess()
                .out())
        .containsPattern("keep +\\d+ +canonical-savepoint")
        .containsPattern("delete +\\d+ +checkpoint");
    stateward.run("gc", rootUri, "--older-than=0s", "--yes").assertSuccess();
    Map<String, String> remaining =
        FileTreeUtils.getSnapshotStatuses(stateward.run("ls", "--json", rootUri));
    assertThat(remaining.values()).containsExactly("complete", "complete");
    String checkpoint =
        remaining.keySet().stream().filter(path -> path.contains("/chk-")).findAny().orElseThrow();
    stateward.run("copy", checkpoint, rootUri + "/copy").assertSuccess();
    String restored = parseJobId(stateward.run("run", "-d", "-s", rootUri + "/copy", jar));
    shell.run("stop", restored, "-p", rootUri + "/savepoints").assertSuccess();
    shell.awaitClusterShutdown();
  }
}
