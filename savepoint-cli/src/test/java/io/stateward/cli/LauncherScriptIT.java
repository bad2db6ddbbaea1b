package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// `bin/stateward` with an unusable Java, and with closed standard streams.
@Timeout(400)
class LauncherScriptIT {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;
  private LauncherProcess stateward;

  @BeforeEach
  void buildCommand() {
    stateward = LauncherProcess.of(directory, shell);
  }

  /// Runs a Bash command line in which `$0` is the launcher.
  private CliResult runBash(String commandLine) {
    return new LauncherProcess(Path.of("bash"), directory, shell.environment())
        .run("-o", "pipefail", "-c", commandLine, stateward.script());
  }

  @Test
  void exitsWith3OnOlderJava() throws IOException {
    Path home = directory.resolve("jdk");
    Path java = Files.createDirectories(home.resolve("bin")).resolve("java");
    Files.writeString(java, "#!/bin/sh\necho 'openjdk version \"17.0.2\"' >&2\nexit 1\n");
    assertThat(java.toFile().setExecutable(true)).isTrue();
    LauncherProcess withOlderJava = stateward.withEnvironment(Map.of("JAVA_HOME", home.toString()));

    withOlderJava.run("check", "a", "b").assertError(3, "needs Java 25");
    Files.writeString(home.resolve("release"), "JAVA_VERSION=\"21.0.4\"\n");
    withOlderJava.run("check", "a", "b").assertError(3, "needs Java 25", "is Java 21");
    Files.delete(java);
    withOlderJava.run("check", "a", "b").assertError(3, "needs Java 25", "not found");
  }

  @Test
  void exitsWith3OnInvalidJvmOption() {
    assertThat(
            stateward
                .withEnvironment(Map.of("STATEWARD_OPTS", "-Xmx8gb"))
                .run("list")
                .assertExitCode(3)
                .err())
        .contains("STATEWARD_OPTS", "-Xmx8gb");
  }

  @Test
  void completesUpgradeWithOutputPipedToHead() throws Exception {
    Path jar = JobTestUtils.getExamplePath("dedup.jar");
    String oldJob = JobTestUtils.parseJobId(stateward.run("run", "-d", jar));

    runBash("\"$0\" upgrade %s --savepoint-dir saved '%s' 2>&1 | head -1".formatted(oldJob, jar))
        .assertSuccess();

    String newJob =
        JobTestUtils.findFirstGroup(
            "(\\p{XDigit}{32})", shell.run("list", "-r").assertSuccess().out());
    assertThat(newJob).isNotEqualTo(oldJob);
    runBash("\"$0\" stop %s -p stopped <&- >&- 2>&-".formatted(newJob)).assertSuccess();
    assertThat(directory.resolve("stopped")).isDirectoryRecursivelyContaining("glob:**/_metadata");
    shell.awaitClusterShutdown();
  }
}
