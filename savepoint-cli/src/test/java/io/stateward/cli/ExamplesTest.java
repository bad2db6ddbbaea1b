package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.stateward.cli.output.TextFormat;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Runs the programs in `examples/`.
class ExamplesTest {
  private static final Path EXAMPLES = Path.of(System.getProperty("stateward.root"), "examples");

  @TempDir Path directory;

  @Test
  void runsShowKeyExample() throws Exception {
    Path program = EXAMPLES.resolve("ShowKey.java");

    CliResult run =
        IsolatedJvm.run(
            directory, program, SnapshotFixtures.getCartSnapshot("first/native"), "user-5");

    assertThat(run.assertSuccess().out().lines())
        .containsExactlyInAnyOrder("\"source\": 2 rows", "\"cart\": 158002 rows", "\"total\" = 5");
  }

  @Test
  void runsLargestKeysScript() throws Exception {
    String path = System.getenv("PATH");
    assumeTrue(
        Stream.of(path.split(File.pathSeparator))
            .anyMatch(bin -> Files.isExecutable(Path.of(bin, "jq"))),
        "jq is not installed");
    String java =
        IsolatedJvm.buildJavaCommand(Stateward.class.getName()).stream()
            .map(TextFormat::quoteShellArgument)
            .collect(Collectors.joining(" "));
    Path launcher =
        Files.writeString(directory.resolve("stateward"), "#!/bin/sh\nexec " + java + " \"$@\"\n");
    assertThat(launcher.toFile().setExecutable(true)).isTrue();
    var script =
        new ProcessBuilder(
            EXAMPLES.resolve("largest-keys.sh").toString(),
            SnapshotFixtures.getAllStateKindsSnapshot().toString(),
            "kinds/map");
    script.environment().put("PATH", directory + File.pathSeparator + path);

    assertThat(IsolatedJvm.run(script, directory).assertSuccess().out())
        .isEqualTo("2\t\"user-0\"\n2\t\"user-1\"\n2\t\"user-2\"\n");
  }
}
