package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Flink 1.12, which has no canonical savepoints, takes checkpoints and restores their rewrites.
class LegacyFlinkIT {
  private static final String SOURCE =
      ExternalProgramBuilder.DIRECTORY.resolve("flink-1.12/LegacyJob.java").toString();

  /// The RocksDB of Flink 1.12 has no native library for Arm.
  private static final List<String> BACKENDS =
      List.of("amd64", "x86_64").contains(System.getProperty("os.arch"))
          ? List.of("heap", "heap-compressed", "incremental", "raw-timers")
          : List.of("heap", "heap-compressed");

  @TempDir Path directory;

  @Test
  void restoresRewrittenCheckpointsOnFlink112() throws Exception {
    String classPath =
        ExternalProgramBuilder.compile(
            ExternalProgramBuilder.resolveClassPath("flink-1.12", directory),
            directory,
            "11",
            List.of(SOURCE));
    runFlink(classPath, BACKENDS.stream().map(backend -> "write:" + backend).toList());
    List<String> restores = new ArrayList<>();
    Map<Path, List<String>> expectedRows = new HashMap<>();
    for (String backend : BACKENDS) {
      Path checkpoint = readCheckpointPath(backend);
      Path copied = directory.resolve(backend + "-copied");
      assertThat(CliResult.run("rewrite", checkpoint, copied).assertSuccess().out())
          .contains("only the same backend restores");
      restores.add("restore:" + backend + ":" + copied);
      expectedRows.put(copied, listRows(IntStream.range(0, 50)));

      Path edited = directory.resolve(backend + "-edited");
      CliResult edit =
          CliResult.run(
              "rewrite", checkpoint, edited, "--delete-key=user-7", "--max-parallelism=300");
      if (backend.equals("raw-timers")) {
        edit.assertError(3, "would lose them");
      } else {
        edit.assertSuccess();
        restores.add("restore:" + backend + ":" + edited);
        expectedRows.put(edited, listRows(IntStream.range(0, 50).filter(key -> key != 7)));
      }

      Path canonical = directory.resolve(backend + "-canonical");
      CliResult.run("rewrite", checkpoint, canonical, "--canonical").assertSuccess();
      assertThat(CliResult.run("inspect", canonical).assertSuccess().out())
          .containsIgnoringCase("canonical savepoint");
      CliResult.run("diff", "--rows", checkpoint, canonical).assertSuccess();
    }
    runFlink(classPath, restores);
    for (Map.Entry<Path, List<String>> expected : expectedRows.entrySet()) {
      assertThat(Files.readAllLines(Path.of(expected.getKey() + ".found")))
          .as(expected.getKey().toString())
          .containsExactlyInAnyOrderElementsOf(expected.getValue());
    }
  }

  private Path readCheckpointPath(String backend) throws IOException {
    return Path.of(Files.readString(directory.resolve(backend + ".path")).strip());
  }

  private static List<String> listRows(IntStream keys) {
    return keys.boxed()
        .flatMap(key ->
            Stream.of(
                "user-%1$s %1$s [a,b, user-%1$s] {absent=null, number=%1$s}".formatted(key),
                "user-%s timer %s".formatted(key, 1000 + key)))
        .toList();
  }

  private void runFlink(String classPath, List<String> actions) throws Exception {
    List<String> arguments = new ArrayList<>(List.of("-Djava.io.tmpdir=" + directory));
    for (String opened :
        List.of("java.lang.ref", "java.nio", "java.util.concurrent.atomic", "jdk.internal.ref")) {
      arguments.add("--add-opens=java.base/" + opened + "=ALL-UNNAMED");
    }
    arguments.add("LegacyJob");
    arguments.addAll(actions);
    ExternalProgramBuilder.runProcess(
        ExternalProgramBuilder.createJavaCommand(classPath, directory, arguments.toArray()),
        directory);
  }
}
