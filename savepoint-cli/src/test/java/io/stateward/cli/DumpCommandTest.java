package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.CART_HISTORY_LENGTH;
import static io.stateward.cli.SnapshotFixtures.CART_KEY_COUNT;
import static io.stateward.cli.SnapshotFixtures.getAllStateKindsSnapshot;
import static io.stateward.cli.SnapshotFixtures.getCartSnapshot;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StatePartition;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DumpCommandTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"first/canonical", "first/native", "second/native"})
  void printsALongListInOrder(String snapshot) {
    List<String> lines =
        CliResult.run("dump", getCartSnapshot(snapshot), "--state", "history")
            .assertSuccess()
            .out()
            .lines()
            .toList();

    assertThat(lines).hasSize(CART_HISTORY_LENGTH);
    assertThat(IntStream.range(0, CART_HISTORY_LENGTH))
        .allMatch(
            i -> lines.get(i).endsWith("\"user-0\",\"index\":" + i + ",\"value\":" + i + "}"));
  }

  @Test
  void printsSameOrderSequentiallyAndInParallel() {
    String parallel = CliResult.run("dump", getCartSnapshot("first/native")).assertSuccess().out();

    assertThat(
            CliResult.run("dump", getCartSnapshot("first/native"), "--limit", 1 << 30)
                .assertSuccess()
                .out()
                .equals(parallel))
        .isTrue();
    assertThat(
            CliResult.run("dump", getCartSnapshot("first/native"), "--limit", 3)
                .assertSuccess()
                .out()
                .lines())
        .containsExactlyElementsOf(parallel.lines().limit(3).toList());
    assertThat(
            CliResult.run("dump", getCartSnapshot("first/native"), "--limit", 0)
                .assertSuccess()
                .out())
        .isEmpty();
  }

  @Test
  void selectsByOperatorAndState() {
    assertThat(
            CliResult.run(
                    "dump", getAllStateKindsSnapshot(), "--operator", "kinds", "--state", "value")
                .assertSuccess()
                .out())
        .hasLineCount(3);
    assertThat(
            CliResult.run("dump", getAllStateKindsSnapshot(), "--state", "source/_coordinator")
                .assertSuccess()
                .out())
        .hasLineCount(1);
    CliResult.run("dump", getAllStateKindsSnapshot(), "--state", "nope")
        .assertError(2, "No state is named 'nope'");
    CliResult.run("dump", getAllStateKindsSnapshot(), "--operator", "types", "--state", "value")
        .assertError(2, "kinds/value");
    CliResult.run("dump", getAllStateKindsSnapshot(), "--limit", -1).assertError(2, "--limit");
    CliResult.run("dump", getAllStateKindsSnapshot(), "--format", "parquet")
        .assertError(2, "-o FILE");
    CliResult.run("dump", getAllStateKindsSnapshot(), "-C", directory.resolve("no.jar"))
        .assertError(3, "no.jar");
  }

  @Test
  void readsOneKeyGroupForKeyLookup() throws IOException {
    Path corrupted =
        SnapshotFixtures.copySavepoint(
            getCartSnapshot("first/canonical"), directory.resolve("copy"));
    int group = getKeyGroup("user-77");
    String absent =
        IntStream.range(0, 9999)
            .mapToObj(n -> "nobody-" + n)
            .filter(key -> getKeyGroup(key) == group)
            .findFirst()
            .orElseThrow();
    try (Snapshot snapshot = Snapshot.open(corrupted.toString())) {
      for (StatePartition part : snapshot.operator("cart").parts()) {
        if (part instanceof StatePartition.Keyed keyed) {
          String file = snapshot.files().locate(keyed.handle().stream()).orElseThrow().path();
          try (var data = new RandomAccessFile(file, "rw")) {
            for (int g = keyed.handle().range().start(); g < keyed.handle().range().end(); g++) {
              data.seek(keyed.handle().offsets().getOffset(g));
              data.write(g == group ? new byte[0] : new byte[] {0x7f, 0x7f, 0x7f});
            }
          }
        }
      }
    }

    assertThat(CliResult.run("dump", corrupted).assertExitCode(1).err()).hasLineCount(127);
    assertThat(CliResult.run("dump", corrupted, "--key", "user-77").assertSuccess().out())
        .hasLineCount(1)
        .contains("\"key\":\"user-77\",\"value\":77}");
    assertThat(CliResult.run("dump", corrupted, "--key", absent).assertExitCode(1).err())
        .isEqualTo("No row has the key " + absent + ".\n");
  }

  @Test
  void escapesTerminalControlCharacters() {
    for (String format : List.of("jsonl", "csv")) {
      assertThat(
              CliResult.run(
                      "dump", getAllStateKindsSnapshot(), "--state", "formula", "--format", format)
                  .assertSuccess()
                  .out())
          .contains("[2J")
          .doesNotContain("\u001b", "\u009b");
    }
  }

  @Test
  void escapesCsvFormulasButNotNumbers() throws IOException {
    Path file = directory.resolve("rows.csv");

    CliResult.run(
            "dump",
            getAllStateKindsSnapshot(),
            "--operator",
            "types",
            "--key",
            0,
            "--format",
            "csv",
            "-o",
            file)
        .assertSuccess();

    assertThat(Files.readString(file))
        .startsWith(
            "operator,uid,state,subtask,key,namespace,index,mapKey,value,lastWrite,rowKind\n")
        .contains(
            ",types,formula,,0,,,,'=1+1\u001b[2J\u009b,,\n",
            ",types,infinity,,0,,,,'-Infinity,,\n",
            ",types,short,,0,,,,-300,,\n",
            ",types,sql-decimal,,0,,,,-2.5,,\n",
            ",types,empty,,0,,,,\"\",,\n",
            ",types,tuple,,0,,,,\"[\"\"t\"\",[3]]\",,\n");
  }

  @Test
  void infersDefaultFormatFromFileExtension() throws IOException {
    Path file = directory.resolve("rows.CSV");

    CliResult.run("dump", getAllStateKindsSnapshot(), "--state", "reducing", "-o", file)
        .assertSuccess();
    assertThat(Files.readString(file)).startsWith("operator,uid,");

    CliResult.run(
            "dump",
            getAllStateKindsSnapshot(),
            "--state",
            "reducing",
            "-o",
            file,
            "--format",
            "jsonl")
        .assertSuccess();
    assertThat(Files.readString(file)).startsWith("{\"operator\":");
  }

  @Test
  void writesTypedParquetColumns() {
    Path file = directory.resolve("it's.parquet");
    String table = "'" + file.toString().replace("'", "''") + "'";

    CliResult.run(
            "dump",
            getAllStateKindsSnapshot(),
            "--state",
            "map-ttl",
            "--format",
            "parquet",
            "-o",
            file)
        .assertSuccess();

    assertThat(
            runQuery(
                "SELECT typeof(mapKey), typeof(lastWrite), count(*), count(value) FROM "
                    + table
                    + " GROUP BY ALL"))
        .endsWith("VARCHAR,TIMESTAMP WITH TIME ZONE,6,3\n");

    CliResult.run(
            "dump",
            getCartSnapshot("first/native"),
            "--state",
            "total",
            "--format",
            "parquet",
            "-o",
            file)
        .assertSuccess();

    assertThat(runQuery("SELECT sum(value), typeof(max(value)) FROM " + table))
        .endsWith("\n" + (long) CART_KEY_COUNT * (CART_KEY_COUNT - 1) / 2 + ",BIGINT\n");

    CliResult.run("dump", getAllStateKindsSnapshot(), "--format", "parquet", "-o", file)
        .assertExitCode(1);

    assertThat(runQuery("SELECT count(*), count(untyped), typeof(any_value(value)) FROM " + table))
        .endsWith(
            "\n"
                + CliResult.run("dump", getAllStateKindsSnapshot()).out().lines().count()
                + ",0,JSON\n");
  }

  @Test
  void replacesFileAtomicallyAndPreservesPermissions() throws IOException {
    Path file = Files.writeString(directory.resolve("rows"), "old");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));

    CliResult.run("dump", getAllStateKindsSnapshot(), "--state", "nope", "-o", file)
        .assertExitCode(2);
    assertThat(file).hasContent("old");
    CliResult.run("dump", getAllStateKindsSnapshot(), "--operator", "kinds", "-o", file)
        .assertSuccess();

    assertThat(file)
        .hasContent(CliResult.run("dump", getAllStateKindsSnapshot(), "--operator", "kinds").out());
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(directory.toFile().list()).containsExactly("rows");
    CliResult.run("dump", getAllStateKindsSnapshot(), "-o", directory)
        .assertError(3, "already exists");
    CliResult.run("dump", getAllStateKindsSnapshot(), "-o", directory.resolve("a/b"))
        .assertError(3, "does not exist");
  }

  @Test
  void rejectsOutputInsideSnapshot() throws IOException {
    Path checkpoint = getAllStateKindsSnapshot("rocksdb-incremental/checkpoint");
    Path directoryLink = Files.createSymbolicLink(directory.resolve("directory"), checkpoint);
    Path fileLink =
        Files.createSymbolicLink(directory.resolve("file"), checkpoint.resolve("_metadata"));

    for (Path target :
        List.of(
            checkpoint.resolve("_metadata"),
            checkpoint.resolve("rows.jsonl"),
            checkpoint.resolveSibling("shared").resolve("rows.jsonl"),
            directoryLink.resolve("rows.jsonl"),
            fileLink)) {
      CliResult.run("dump", checkpoint, "-o", target).assertError(2, "inside the snapshot");
    }
  }

  @Test
  void exitsWithoutErrorOnClosedPipe() throws Exception {
    Path err = directory.resolve("err");
    Process dump =
        new ProcessBuilder(
                IsolatedJvm.buildJavaCommand(
                    Stateward.class.getName(), "dump", getCartSnapshot("first/native")))
            .redirectError(err.toFile())
            .start();

    try (var out = dump.inputReader()) {
      assertThat(out.readLine()).startsWith("{\"operator\":");
    }

    assertThat(dump.waitFor()).isZero();
    assertThat(err).isEmptyFile();
  }

  private static int getKeyGroup(String key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, 128);
  }

  private static String runQuery(String sql) {
    return CliResult.run("query", getAllStateKindsSnapshot(), sql, "--format", "csv")
        .assertSuccess()
        .out();
  }
}
