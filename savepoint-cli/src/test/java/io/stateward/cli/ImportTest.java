package io.stateward.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.types.AllStateKindsJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/// `rewrite --import` on the snapshot of [AllStateKindsJob].
class ImportTest {
  /// The dump of these states omits the types of a variant or of a Java-serialized object.
  private static final Set<String> LOSSY_STATES =
      Set.of("types/java-serialized", "types/sql-variant", "types/sql-row");

  @TempDir static Path sharedDirectory;
  private static Path original;
  private static Path emptied;
  private static List<String> states;

  @TempDir Path directory;

  @BeforeAll
  static void emptySavepoint() {
    original = sharedDirectory.resolve("original");
    emptied = sharedDirectory.resolve("emptied");
    runRewrite(
            SnapshotFixtures.getAllStateKindsSnapshot(),
            original,
            Stream.concat(
                Stream.of("--drop=source"), LOSSY_STATES.stream().map("--drop-state="::concat)))
        .assertSuccess();
    runRewrite(
            original,
            emptied,
            Stream.concat(
                IntStream.range(0, AllStateKindsJob.KEY_COUNT)
                    .boxed()
                    .flatMap(n -> Stream.of("user-" + n, n.toString(), "[\"t\"," + n + "]"))
                    .map("--delete-key="::concat),
                Stream.of("split-list", "union-list", "rules")
                    .map(state -> "--delete-where=" + state + "=true")))
        .assertSuccess();
    assertThat(CliResult.run("dump", emptied).assertSuccess().out()).isEmpty();
    states =
        AllStateKindsJob.getExpectedRows().stream()
            .map(JsonMapper.shared()::readTree)
            .map(row -> row.get("uid").asString() + "/" + row.get("state").asString())
            .filter(state -> !state.startsWith("source/") && !LOSSY_STATES.contains(state))
            .distinct()
            .toList();
  }

  /// A text file has the rows of all states. A Parquet file has one state, and so its types.
  @ParameterizedTest
  @ValueSource(strings = {"jsonl", "csv", "parquet"})
  void restoresEveryDumpedRow(String format) {
    Path file = directory.resolve("all." + format);
    List<String> edits = new ArrayList<>();
    if (!format.equals("parquet")) {
      CliResult.run("dump", original, "-o", file);
    }
    for (String state : states) {
      if (format.equals("parquet")) {
        file = directory.resolve(edits.size() + ".parquet");
        CliResult.run("dump", original, "--state", state, "-o", file);
      }
      edits.add("--import=" + state + "=" + file);
    }

    runRewrite(emptied, getOutput(), edits.stream()).assertSuccess();

    assertThat(
            CliResult.run(
                    "diff", "--rows", original, getOutput(), "-C", IsolatedJvm.FULL_CLASS_PATH)
                .assertSuccess()
                .out())
        .contains("Same rows");
  }

  @Test
  void addsAndReplacesRows() throws IOException {
    Instant start = Instant.now().minusMillis(1);
    CliResult result =
        runRewrite(
            original,
            getOutput(),
            Stream.of(
                createImport("kinds/value-ttl", "a=[1].csv", "key,value\nuser-1,-5\n'=new,7\n"),
                createImport(
                    "kinds/list",
                    "b.jsonl",
                    """
                    {"key":"user-1","value":"last"}
                    {"key":"user-1","index":2,"value":"third"}
                    {"key":"user-1","index":0,"value":""}
                    """),
                createImport("types/record", "c.csv", "key,value.y,value.x\n1,20,10\n"),
                createImport("rules", "d.csv", "mapKey,value\nfloor,1\n"),
                createImport("split-list", "e.csv", "subtask,index,value\n1,1,8\n")));

    assertThat(result.assertSuccess().out()).contains("into kinds/value-ttl: 2 rows");
    assertThat(queryRows("SELECT key, value FROM \"value-ttl\" ORDER BY 1"))
        .containsExactly("'=new,7", "user-0,0", "user-1,-5", "user-2,2");
    assertThat(queryRows("SELECT count(*) FROM \"value-ttl\" WHERE lastWrite >= '" + start + "'"))
        .containsExactly("2");
    assertThat(queryRows("SELECT value FROM \"kinds/list\" WHERE key = 'user-1' ORDER BY index"))
        .containsExactly("\"\"", "\",\"", "third", "last");
    assertThat(queryRows("SELECT value.x, value.y FROM record ORDER BY key"))
        .containsExactly("1,2", "10,20", "1,2");
    assertThat(queryRows("SELECT subtask, mapKey, value FROM rules ORDER BY 1, 2"))
        .containsExactly("0,floor,1", "0,limit,9", "1,floor,1", "1,limit,9");
    assertThat(queryRows("SELECT value FROM \"split-list\" ORDER BY subtask, index"))
        .containsExactly("0", "-1", "1", "8");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          kinds/value | csv     | key,value~"a~b",1~ ~c,x      | line 5, column 'value': the value 'x'
          kinds/value | csv     | key,value~a,1~b,2~a,3        | line 4, which is the same row
          kinds/value | csv     | key,value~,1                 | line 2, column 'key'
          kinds/value | csv     | key,value~a,                 | line 2, column 'value': null
          kinds/value | csv     | key~a                        | column 'value': the column is missing
          kinds/value | csv     | key;value~a;1                | line 1 must be
          types/record | csv    | key.a;value.x~1;2,5          | the separator is not a comma
          kinds/value | csv     | key,value,value~a,1,2        | another column has the same
          kinds/value | csv     | key,value~a,1~b,2,3          | line 3 has 3 cell(s)
          kinds/value | csv     | key,value~a,1~b              | line 3 has 1 cell(s)
          kinds/value | csv     | key,value~a,1~"b,2~c,3       | starting at line 3
          kinds/value | csv     | key,value~"a"b,1             | starting at line 2
          kinds/value | csv     | key,mapKey,value~a,b,1       | has no mapKey
          kinds/value | jsonl   | ~{"key":1,"value":1}         | line 2, column 'key': the value 1
          kinds/value | jsonl   | {"key":"a","valeu":1}        | column 'valeu': unknown column
          kinds/value | jsonl   | {"key":"a","value":1}~{"key" | line 2, the text
          kinds/value | parquet | key,value                    | rows.parquet
          kinds/value | csv     | state,key,value~value,a,1~valeu,b,2 | line 3, column 'state'
          types/record | csv    | key,value.x,value.y~1,,2     | field 'x': null needs the job's
          kinds/list  | csv     | key,index,value~user-1,3,a   | line 2, column 'index': the index 3
          value-ttl   | csv     | key,value,lastWrite~a,1,2027 | column 'lastWrite'
          split-list  | csv     | subtask,value~2,1            | line 2, column 'subtask'
          """)
  void namesInvalidRowAndWritesNothing(
      String state, String format, String content, String expectedMessage) throws IOException {
    String edit = createImport(state, "rows." + format, content.replace('~', '\n') + "\n");

    runRewrite(original, getOutput(), Stream.of(edit)).assertError(3, expectedMessage);
    runRewrite(original, getOutput(), Stream.of(edit, "--dry-run")).assertError(3, expectedMessage);

    assertThat(getOutput()).doesNotExist();
  }

  /// This error occurs after many rows have been consumed.
  @ParameterizedTest
  @ValueSource(strings = {"csv", "jsonl"})
  void rejectsMalformedLineAtEndOfLargeFile(String format) throws IOException {
    boolean isCsv = format.equals("csv");
    var content = new StringBuilder(isCsv ? "key,value\n" : "");
    for (int i = 0; i < 200_000; i++) {
      content.append(isCsv ? "k" + i + ",1\n" : "{\"key\":\"k" + i + "\",\"value\":1}\n");
    }
    String edit = createImport("kinds/value", "large." + format, content + "a,b,c\n");

    runRewrite(original, getOutput(), Stream.of(edit))
        .assertError(3, isCsv ? "line 200002" : "line 200001");

    assertThat(getOutput()).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "jsonl"})
  void rejectsInvalidUtf8AndOverlongLine(String format) throws IOException {
    String firstLine = format.equals("csv") ? "key,value\n" : "{\"key\":\"a\",\"value\":1}\n";
    Path file = directory.resolve("rows." + format);
    String edit = "--import=kinds/value=" + file;

    Files.writeString(file, firstLine + "\n".repeat(200_000) + "\u00e9,1\n", ISO_8859_1);
    runRewrite(original, getOutput(), Stream.of(edit))
        .assertError(3, "line 200002 is not valid UTF-8");

    Files.writeString(file, firstLine + "x".repeat(17 << 20));
    runRewrite(original, getOutput(), Stream.of(edit))
        .assertError(3, "the row after line 1 is longer than 16 MB");
  }

  /// Threads read the files, and the batches of each, in any order.
  @Test
  void keepsOrderOfRowsAcrossFilesAndThreads() throws IOException {
    Path parts = Files.createDirectory(directory.resolve("parts"));
    int partRows = 40_000;
    for (int part = 0; part < 3; part++) {
      var content = new StringBuilder(part == 1 ? "\uFEFFvalue,key\r\n" : "key,value\n");
      for (int row = part * partRows; row < (part + 1) * partRows; row++) {
        String key = "k\u00e9" + row % 100;
        content.append(part == 1 ? row + "," + key + "\r\n" : key + "," + row + "\n");
      }
      Files.writeString(parts.resolve(part + ".csv"), content);
    }

    runRewrite(emptied, getOutput(), Stream.of("--import=kinds/list=" + parts)).assertSuccess();

    String expectedValue = "(100 * index + key[3:]::INT)::VARCHAR";
    assertThat(queryRows("SELECT count(*) FROM \"kinds/list\" WHERE value = " + expectedValue))
        .containsExactly(Integer.toString(3 * partRows));
  }

  @Test
  void reportsFirstInvalidRowOfAllFiles() throws IOException {
    Path parts = Files.createDirectory(directory.resolve("parts"));
    Files.writeString(parts.resolve("0.csv"), "key,value\n" + "k,1\n".repeat(200_000) + "k,x\n");
    Files.writeString(parts.resolve("1.csv"), "key,value\nk,y\n");

    runRewrite(original, getOutput(), Stream.of("--import=kinds/value=" + parts))
        .assertError(3, "0.csv, line 200002, column 'value'");
  }

  private Path getOutput() {
    return directory.resolve("out");
  }

  private String createImport(String state, String fileName, String content) throws IOException {
    return "--import=" + state + "=" + Files.writeString(directory.resolve(fileName), content);
  }

  private List<String> queryRows(String sql) {
    CliResult result = CliResult.run("query", getOutput(), "--format", "csv", sql);
    return result.assertSuccess().out().lines().skip(1).toList();
  }

  private static CliResult runRewrite(Path snapshot, Path output, Stream<String> edits) {
    return CliResult.run(Stream.concat(Stream.of("rewrite", snapshot, output), edits).toArray());
  }
}
