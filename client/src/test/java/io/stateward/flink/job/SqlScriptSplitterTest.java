package io.stateward.flink.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.job.SqlStatement.Setting;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlScriptSplitterTest {
  private static List<String> splitScript(String script) throws JobException {
    return SqlScriptSplitter.split(script, "job.sql").stream()
        .map(statement -> statement.line() + ":" + statement.text().replaceAll("\\s+", " "))
        .toList();
  }

  @Test
  void ignoresSemicolonsInQuotesAndComments() throws JobException {
    assertThat(
            splitScript(
                """
                -- it's a comment; really
                SELECT 'a;''b', `c;d` /* e; ' */ FROM t /*+ OPTIONS('k'=';') */;;

                /* two
                   lines */ SELECT '--', 2 // the end; truly
                """))
        .containsExactly(
            "2:SELECT 'a;''b', `c;d` FROM t /*+ OPTIONS('k'=';') */", "5:SELECT '--', 2");
  }

  @Test
  void parsesBothStatementSetSyntaxes() throws JobException {
    String set = "EXECUTE STATEMENT SET BEGIN INSERT a CASE x END; INSERT b; END";
    assertThat(splitScript(set + ";\nSELECT 1")).containsExactly("1:" + set, "2:SELECT 1");
    assertThat(splitScript("begin statement set;\nINSERT a CASE x END;\nINSERT b;\nEND;"))
        .containsExactly("1:" + set);
    assertThat(splitScript("SELECT 'STATEMENT SET BEGIN'; SELECT 2")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT 'a                        | unterminated quote '
          SELECT /* a                      | unterminated comment
          BEGIN STATEMENT SET; INSERT a;   | this statement set has no END
          BEGIN STATEMENT SET              | this statement set has no END
          """)
  void reportsStartLineOfUnterminatedConstruct(String script, String expectedError) {
    assertThatThrownBy(() -> splitScript("SELECT 1;\n" + script))
        .hasMessage("job.sql, line 2: " + expectedError);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          SET 'a.b' = 'it''s'          | a.b | it's
          set 'a.b'='1 h'              | a.b | 1 h
          SET a.b=hdfs:///x//y -- note | a.b | hdfs:///x//y
          SET a.b = 'c'                | a.b | c
          RESET 'a.b'                  | a.b |
          reset a.b                    | a.b |
          RESET                        |     |
          """)
  void parsesQuotedAndUnquotedSettings(String text, String key, String value) throws JobException {
    assertThat(SqlScriptSplitter.split(text, "job.sql").getFirst().parseSetting())
        .contains(new Setting(key, value));
  }
}
