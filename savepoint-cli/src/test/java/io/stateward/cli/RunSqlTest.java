package io.stateward.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class RunSqlTest {
  private static final String NUMBERS =
      """
      CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen',
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '4');
      CREATE TABLE screen (n INT) WITH ('connector' = 'print', 'print-identifier' = 'screen');
      CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
      """;

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  private Path writeScript(String text) throws IOException {
    return Files.writeString(temp.resolve("job.sql"), text);
  }

  @Test
  void printsQueryResultWithScriptSettings() throws IOException {
    String text =
        """
        SET 'sql-client.execution.result-mode' = 'tableau';
        SET table.local-time-zone=Asia/Tokyo;
        select CAST(TO_TIMESTAMP_LTZ(0, 3) AS STRING) AS t, U&'\\001b[2J' AS hostile, 'é' AS e
        """;
    Path saved = temp.resolve("From Windows.SQL");
    Files.writeString(saved, (char) 0xfeff + text.replace("\n", "\r\n\r\n"));
    assertThat(shell.run("run", saved).assertSuccess().out())
        .containsPattern("\\| op \\| +t \\| +hostile \\| +e \\|")
        .containsPattern("\\| \\+I \\| +1970-01-01 09:00:00.000 \\| +\\\\u001b\\[2J \\| +é \\|")
        .endsWith("1 row in set\n");
  }

  @Test
  void submitsStatementSetAsOneJob() throws IOException {
    String set =
        """
        BEGIN STATEMENT SET;
        INSERT INTO screen SELECT n * 10 FROM numbers;
        INSERT INTO nowhere SELECT n FROM numbers;
        END;
        """;
    assertThat(shell.run("run", writeScript(NUMBERS + set)).assertSuccess().out())
        .containsOnlyOnce("Job has been submitted")
        .contains("screen> +I[10]", "screen> +I[40]");
  }

  @Test
  void runsBatchStatementsSequentially() throws IOException {
    String text =
        NUMBERS
            + """
            CREATE TABLE files (n INT)
              WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'csv');
            SET 'execution.runtime-mode' = 'batch';
            INSERT INTO files VALUES (1), (2), (3), (4);
            SELECT MOD(n, 2) AS odd, SUM(n) AS total FROM files GROUP BY MOD(n, 2);
            """
                .formatted(temp.resolve("files"));
    assertThat(shell.run("run", "-p", 3, writeScript(text)).assertSuccess().out())
        .contains("| odd | total |", "|   0 |     6 |", "|   1 |     4 |");
  }

  @Test
  void setsAndResetsChaining() throws IOException {
    String insert = "INSERT INTO nowhere SELECT n + 1 FROM numbers;";
    String off = "SET 'pipeline.operator-chaining' = 'false';";
    String chained = getFirstOperatorId(NUMBERS + insert);
    assertThat(getFirstOperatorId(off + NUMBERS + insert)).isNotEqualTo(chained);
    assertThat(getFirstOperatorId(off + NUMBERS + "RESET 'pipeline.operator-chaining';" + insert))
        .isEqualTo(chained);
  }

  private String getFirstOperatorId(String text) throws IOException {
    return shell
        .run("info", "--json", writeScript(text))
        .assertSuccess()
        .parseJson()
        .at("/operators/0/id")
        .asString();
  }

  @Test
  void reportsErrorLineAndSubmitsNoJob() throws IOException {
    String insert = "INSERT INTO nowhere SELECT n FROM numbers;\n";
    CliResult syntaxError =
        shell.run("run", "-d", writeScript(NUMBERS + insert + "SELECT n\nFORM numbers;"));
    assertThat(syntaxError.assertError(3, "job.sql, line 7: ", "numbers").out()).isEmpty();
    shell
        .run("run", writeScript(NUMBERS + "SELECT\nm FROM numbers"))
        .assertError(3, "line 6: ", "'m' not found");
    shell
        .run("run", writeScript("SELECT * FROM missing"))
        .assertError(3, "line 1: ", "'missing' not found");
    shell.run("run", writeScript("SET 'parallelism.default';")).assertError(3, "line 1: ");
    shell.run("run", "-d", writeScript("SELECT 1")).assertError(3, "cannot run with -d");
    shell
        .run(
            "run",
            writeScript("CREATE TABLE t (n INT) WITH ('connector' = 'jdbc');\nSELECT * FROM t"))
        .assertError(3, "line 2: ", "identifier 'jdbc'");
    shell
        .run("run", writeScript("SELECT " + "(".repeat(100_000)))
        .assertError(3, "nested too deeply");
  }

  @Test
  void rejectsInvalidScriptFile() throws IOException {
    shell.run("run", writeScript("-- nothing\n")).assertError(3, "job.sql has no statements");
    shell
        .run("run", Files.writeString(temp.resolve("wide.sql"), "SELECT 1", UTF_16))
        .assertError(3, "UTF-8");
    shell.run("run", writeScript("SELECT 1"), "-d").assertError(2, "options before the script");
  }

  @Test
  void reportsCauseOfJobFailure() throws IOException {
    String text = NUMBERS + "INSERT INTO nowhere SELECT CAST(n || 'x' AS INT) FROM numbers";
    shell
        .run("run", writeScript(text.replace("n ||", "CAST(n AS STRING) ||")))
        .assertError(3, "failed", "'1x'");
  }
}
