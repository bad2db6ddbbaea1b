package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.storage.Location;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Flink 1.20 takes snapshots, `rewrite` edits them, and Flink 1.20 restores the results.
class OlderFlinkIT {
  @TempDir Path directory;

  @Test
  void restoresEditedSnapshotsOnFlink120() throws Exception {
    String classPath =
        compileAgainst(ExternalProgramBuilder.resolveClassPath("flink-1.20", directory));
    ExternalProgramBuilder.runProcess(
        ExternalProgramBuilder.createJavaCommand(classPath, directory, OlderFlink.class.getName()),
        directory);
    String names =
        AllEditsFixture.STATE_RENAMES.entrySet().stream()
            .map(Object::toString)
            .collect(Collectors.joining(","));
    List<Object> restores = new ArrayList<>(List.of(OlderFlink.class.getName()));
    Map<Path, Set<String>> expected = new HashMap<>();
    for (String sample : List.of("CANONICAL", "NATIVE", "INCREMENTAL")) {
      Path snapshot = Path.of(Files.readString(directory.resolve(sample)));
      assertThat(
              CliResult.run("inspect", "--json", snapshot)
                  .assertSuccess()
                  .parseJson()
                  .get("metadataVersion")
                  .asInt())
          .isEqualTo(4);
      Path out = directory.resolve(sample + "-edited");
      CliResult.run(
              Stream.concat(
                      Stream.of("rewrite", snapshot, out, "--drop", "feed"),
                      Stream.of(AllEditsFixture.buildFlags(snapshot)))
                  .toArray())
          .assertSuccess();
      restores.addAll(
          List.of(
              out, sample.equals("NATIVE") ? "hashmap" : "rocksdb", AllEditsFixture.UID, names));
      expected.put(out, AllEditsFixture.getExpectedRows());
    }
    ExternalProgramBuilder.runProcess(
        ExternalProgramBuilder.createJavaCommand(classPath, directory, restores.toArray()),
        directory);
    for (Map.Entry<Path, Set<String>> restored : expected.entrySet()) {
      assertThat(Files.readAllLines(Path.of(restored.getKey() + ".found")))
          .containsExactlyElementsOf(restored.getValue());
    }
  }

  /// Recompiles the sample job, which is source-compatible but not binary-compatible with Flink
  /// 1.20.
  private String compileAgainst(String flink) throws Exception {
    List<String> entries = new ArrayList<>(List.of(flink));
    for (Class<?> needed :
        List.of(Location.class, org.assertj.core.api.Assertions.class, Nullable.class)) {
      entries.add(
          Path.of(needed.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
    }
    return ExternalProgramBuilder.compile(
        String.join(File.pathSeparator, entries),
        directory,
        "25",
        Stream.of(
                OlderFlink.class,
                SnapshotFormatFixture.class,
                SampleJob.class,
                SampleOperator.class)
            .map(ExternalProgramBuilder::getSourcePath)
            .toList());
  }
}
