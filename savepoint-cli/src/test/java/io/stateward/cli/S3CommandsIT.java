package io.stateward.cli;

import static io.stateward.savepoint.S3Server.BUCKET_URI;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/// The commands on snapshots that a job has written to a real S3 server, with the bundled plugin.
@Timeout(400)
class S3CommandsIT {
  private static final int ORDER_COUNT = 100;

  @TempDir static Path serverDirectory;
  private static S3Server server;

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeAll
  static void startServer() throws Exception {
    server = S3Server.start(serverDirectory);
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void readsCopiesRewritesAndRestoresSnapshots(boolean entropy) throws Exception {
    String prefix = entropy ? "injected" : "plain";
    String root = BUCKET_URI + "/" + prefix;
    String target = entropy ? root + "/_entropy_" : root;
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.checkpointing.dir", target + "/checkpoints");
    settings.put("execution.checkpointing.incremental", "true");
    settings.put("execution.checkpointing.data-inline-threshold", "0");
    settings.put(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    if (entropy) {
      settings.put("s3.entropy.key", "_entropy_");
    }
    environment.putAll(shell.environment());
    environment.putAll(server.createEnvironment(settings));
    environment.put(
        "FLINK_PLUGINS_DIR", Files.createDirectory(directory.resolve("plugins")).toString());
    Files.createDirectory(directory.resolve("input"));
    Files.createDirectory(directory.resolve("output"));
    List<String> orders = IntStream.range(0, ORDER_COUNT).mapToObj(n -> "order-" + n).toList();

    writeInput("first", orders);
    String jobId = startJob();
    JobTestUtils.waitUntil("the first job's output", () -> readOutput().size() == ORDER_COUNT);
    String savepoint =
        JobTestUtils.parseSavepointPath(runCommand("savepoint", jobId, target + "/savepoints"));
    cancelJob(jobId);
    String checkpoint = findCheckpoint(prefix + "/checkpoints/" + jobId);
    assertThat(server.listKeys())
        .filteredOn(key -> key.matches(prefix + "/\\w{4}/checkpoints/.*/shared/.*"))
        .matches(keys -> keys.isEmpty() != entropy, "have entropy only if it is configured");

    for (String snapshot : List.of(savepoint, checkpoint)) {
      String name = snapshot.substring(snapshot.lastIndexOf('/') + 1);
      assertThat(runCommand("inspect", "--scan", snapshot).assertSuccess().out())
          .contains("dedup", "seen");
      runCommand("verify", snapshot).assertSuccess();
      assertThat(runCommand("ls", root).assertSuccess().out()).contains(name);
      String rows = dumpRows(snapshot);
      assertThat(parseKeys(rows)).containsExactlyInAnyOrderElementsOf(orders);

      String export = prefix + "-exports/" + name + "/rows.jsonl";
      runCommand("dump", snapshot, "--state", "seen", "-o", BUCKET_URI + "/" + export)
          .assertSuccess();
      assertThat(server.getObjectFile(export)).hasContent(rows);

      String remoteCopy = root + "-copies/new/" + name;
      Path localCopy = directory.resolve(name);
      runCommand("copy", snapshot, remoteCopy).assertSuccess();
      runCommand("copy", remoteCopy, localCopy).assertSuccess();
      assertThat(List.of(dumpRows(remoteCopy), dumpRows(localCopy))).containsOnly(rows);
      assertThat(OutputPermissionsTest.getModes(localCopy)).containsOnly("rwx------", "rw-------");
    }

    String rewritten = root + "-rewritten/new/savepoint";
    runCommand("rewrite", checkpoint, rewritten, "--delete-where", "seen=key LIKE 'order-1%'")
        .assertSuccess();
    List<String> deleted = orders.stream().filter(order -> order.startsWith("order-1")).toList();
    assertThat(parseKeys(dumpRows(rewritten)))
        .hasSize(ORDER_COUNT - deleted.size())
        .doesNotContainAnyElementsOf(deleted);

    writeInput("second", Stream.concat(orders.stream(), Stream.of("last")).toList());
    assertThat(restoreJob("-Dstate.backend.type=rocksdb", "-s", checkpoint)).containsOnly("last");
    assertThat(restoreJob("-s", rewritten))
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(deleted.stream(), Stream.of("last")).toList());
  }

  @Test
  void accessesBucketRootAndNewPrefixesWithCommandLineSettings() throws IOException {
    Path original = SnapshotFixtures.getCartSnapshot("first/canonical");
    String snapshot = BUCKET_URI + "/top-level";
    runWithOptions("copy", original, snapshot).assertSuccess();
    assertThat(runWithOptions("ls", BUCKET_URI + "/").assertSuccess().out()).contains("top-level");

    runWithOptions("dump", snapshot, "--state", "total", "-o", BUCKET_URI + "/new/rows.parquet")
        .assertSuccess();
    Path expected = directory.resolve("rows.parquet");
    CliResult.run("dump", original, "--state", "total", "-o", expected).assertSuccess();
    assertThat(server.getObjectFile("new/rows.parquet")).hasSameBinaryContentAs(expected);

    // The tasks of the batch job get the settings from the command.
    runWithOptions(
            "dump", snapshot, "--state", "total", "-o", BUCKET_URI + "/parts/", "-t", "local")
        .assertSuccess();
    var parts = new StringBuilder();
    for (String key : server.listKeys()) {
      if (key.startsWith("parts/")) {
        parts.append(Files.readString(server.getObjectFile(key)));
      }
    }
    assertThat(parts.toString())
        .isEqualTo(CliResult.run("dump", original, "--state", "total").out());
    assertThat(server.listKeys()).noneMatch(key -> key.contains(".stateward-"));
  }

  private CliResult runCommand(Object... arguments) {
    return CliResult.runWithEnvironment(environment, arguments);
  }

  private CliResult runWithOptions(Object... arguments) {
    Stream<String> options =
        server.getSettings().entrySet().stream().map(e -> "-D" + e.getKey() + "=" + e.getValue());
    return shell.run(Stream.concat(Stream.of(arguments), options).toArray());
  }

  private String startJob(String... options) {
    var arguments = new ArrayList<Object>(List.of("run", "-d", "-t", "local"));
    arguments.addAll(List.of(options));
    arguments.add(JobTestUtils.getExamplePath("dedup.jar"));
    arguments.addAll(List.of("--input", directory.resolve("input")));
    arguments.addAll(List.of("--output", directory.resolve("output")));
    return JobTestUtils.parseJobId(runCommand(arguments.toArray()));
  }

  private void cancelJob(String jobId) throws Exception {
    runCommand("cancel", "-t", "local", jobId).assertSuccess();
    shell.awaitClusterShutdown();
  }

  /// Returns the orders that the restored job emits, up to the last one of its input.
  private List<String> restoreJob(String... options) throws Exception {
    List<String> before = readOutput();
    String jobId = startJob(options);
    List<String> emitted = new ArrayList<>();
    JobTestUtils.waitUntil(
        "the restored job's output",
        () -> {
          emitted.clear();
          emitted.addAll(readOutput());
          before.forEach(emitted::remove);
          return emitted.contains("last");
        });
    cancelJob(jobId);
    return emitted;
  }

  private static String findCheckpoint(String prefix) throws IOException {
    List<String> keys =
        server.listKeys().stream()
            .filter(key -> key.startsWith(prefix) && key.endsWith("/_metadata"))
            .toList();
    assertThat(keys).hasSize(1);
    return BUCKET_URI + "/" + Path.of(keys.getFirst()).getParent();
  }

  private String dumpRows(Object snapshot) {
    return runCommand("dump", snapshot, "--state", "seen").assertSuccess().out();
  }

  private static List<String> parseKeys(String rows) {
    return rows.lines()
        .map(row -> JsonMapper.shared().readTree(row).get("key").asString())
        .toList();
  }

  /// The job must not see the file before it is complete.
  private void writeInput(String name, List<String> orders) throws IOException {
    Files.move(Files.write(directory.resolve(name), orders), directory.resolve("input/" + name));
  }

  private List<String> readOutput() throws IOException {
    List<String> lines = new ArrayList<>();
    try (var files = Files.newDirectoryStream(directory.resolve("output"), "part-*")) {
      for (Path file : files) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    return lines;
  }
}
