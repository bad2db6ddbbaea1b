package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.plugin.FaultInjectingFileSystem;
import io.stateward.temporary.TemporaryDirectory;
import io.stateward.temporary.TemporaryName;
import io.stateward.testdata.types.OrderStateJob;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileSystemFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/// The temporary files of a process are deleted by the next one after SIGKILL, and never before.
@EnabledOnOs(OS.LINUX)
class KilledProcessTest {
  @TempDir Path root;
  private Path directory;
  private final List<Process> processes = new ArrayList<>();

  /// Creates the files of an unfinished dump in `args[0]`, and waits for standard input to close.
  static final class UnfinishedDump {
    public static void main(String[] args) throws IOException {
      Path parent = Path.of(args[0]);
      try (var temporary = TemporaryDirectory.createIn(parent)) {
        Files.writeString(temporary.resolve("partial"), "rows");
        Files.createSymbolicLink(temporary.resolve("link"), parent.getParent());
        // Creating a second directory makes the cleanup scan this process's first directory.
        TemporaryDirectory.createIn(parent).close();
        Path parts = Files.createDirectory(parent.resolve(TemporaryName.generate()));
        Files.writeString(parts.resolve("part"), "rows");
        System.out.println("ready");
        System.in.readAllBytes();
      }
    }
  }

  @BeforeEach
  void createDirectory() throws IOException {
    directory = Files.createDirectory(root.resolve("directory"));
  }

  @AfterEach
  void killProcesses() {
    processes.forEach(KilledProcessTest::killProcess);
  }

  @Test
  void deletesTemporaryFilesOfKilledQuery() throws Exception {
    // The query blocks once its output pipe is full.
    Process query =
        startProcess(
            "-Djava.io.tmpdir=" + directory,
            Stateward.class.getName(),
            "query",
            getSavepoint(),
            "--format=csv",
            "SELECT * FROM seen, range(1000)");
    List<String> whileRunning = listNames();
    TemporaryDirectory.createIn(directory).close();
    assertThat(listNames()).hasSize(1).isEqualTo(whileRunning);

    killProcess(query);
    assertThat(listNames()).isEqualTo(whileRunning);
    IsolatedJvm.run(
            root,
            "-Djava.io.tmpdir=" + directory,
            Stateward.class.getName(),
            "query",
            getSavepoint(),
            "SELECT 1")
        .assertSuccess();

    assertThat(listNames()).isEmpty();
  }

  @Test
  void deletesLocalFilesOnlyOfTerminatedProcesses() throws Exception {
    Path unrelated = Files.writeString(root.resolve("unrelated"), "kept");
    Files.createDirectory(directory.resolve(".stateward-notes"));
    startUnfinishedDump();
    List<String> expected = new ArrayList<>(listNames());
    expected.add("rows.jsonl");
    killProcess(startUnfinishedDump());
    assertThat(listNames()).hasSize(5);

    runDump(directory + "/rows.jsonl", Map.of());

    assertThat(listNames()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(unrelated).hasContent("kept");
  }

  @Test
  void deletesRemoteFilesOnlyOfTerminatedProcesses() throws Exception {
    Path plugins = root.resolve("plugins");
    Path jar =
        JobTestUtils.buildJar(
            FaultInjectingFileSystem.class, Files.createDirectories(plugins.resolve("faulty")));
    try (var zip = FileSystems.newFileSystem(jar)) {
      Files.writeString(
          Files.createDirectories(zip.getPath("META-INF/services"))
              .resolve(FileSystemFactory.class.getName()),
          FaultInjectingFileSystem.Factory.class.getName());
    }
    Process dump = startUnfinishedDump();
    // Only the staging directory exists on a remote file system.
    Path staging = null;
    for (String name : listNames()) {
      if (Files.exists(directory.resolve(name + "/part"))) {
        staging = Files.createDirectory(root.resolve("remote")).resolve(name);
        Files.move(directory.resolve(name), staging);
      }
    }
    Map<String, String> environment = Map.of("FLINK_PLUGINS_DIR", plugins.toString());

    runDump("faulty://" + root + "/remote/first.jsonl", environment);
    assertThat(staging).isNotEmptyDirectory();
    killProcess(dump);
    runDump("faulty://" + root + "/remote/second/", environment);

    assertThat(staging).doesNotExist();
    assertThat(root.resolve("remote/first.jsonl")).isNotEmptyFile();
  }

  @Test
  void checksLockOfDirectoryFromAnotherContainerOrBoot() throws Exception {
    Process dump = startUnfinishedDump();
    for (String name : listNames()) {
      String foreign = name.replaceFirst("-\\p{XDigit}+-\\d+-", "-abcd-4194304-");
      Files.move(directory.resolve(name), directory.resolve(foreign));
    }

    TemporaryDirectory.createIn(directory).close();
    assertThat(listNames()).hasSize(2);
    killProcess(dump);
    TemporaryDirectory.createIn(directory).close();

    assertThat(listNames())
        .as("the staging directory, which has no lock")
        .singleElement()
        .satisfies(name -> assertThat(directory.resolve(name + "/part")).exists());
  }

  private static void runDump(String output, Map<String, String> environment) {
    CliResult.runWithEnvironment(
            environment, "dump", getSavepoint(), "--state", "seen", "-o", output)
        .assertSuccess();
  }

  private Process startUnfinishedDump() throws IOException {
    return startProcess(
        "-cp", IsolatedJvm.FULL_CLASS_PATH, UnfinishedDump.class.getName(), directory);
  }

  /// Returns once the process has printed a line.
  private Process startProcess(Object... javaArguments) throws IOException {
    Process process =
        new ProcessBuilder(IsolatedJvm.buildJavaCommand(javaArguments))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    processes.add(process);
    assertThat(process.inputReader().readLine()).isNotNull();
    return process;
  }

  private static void killProcess(Process process) {
    process.destroyForcibly().onExit().join();
  }

  private List<String> listNames() throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    }
  }

  private static Path getSavepoint() {
    return OrderStateJob.getSnapshot("savepoint");
  }
}
