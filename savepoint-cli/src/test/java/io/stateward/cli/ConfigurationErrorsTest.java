package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// An invalid option is reported with its file, key and value, and no output has a credential.
@Timeout(180)
class ConfigurationErrorsTest {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @ParameterizedTest
  @CsvSource({
    "flink-conf.yaml, state.backend, rocks",
    "flink-conf.yaml, state.backend, \"rocksdb\"",
    "flink-conf.yaml, state.checkpoints.dir, \"hdfs:///unclosed",
    "flink-conf.yaml, parallelism.default, \"4\"",
    "config.yaml, execution.checkpointing.interval, soon",
    "config.yaml, pipeline.operator-chaining, off",
    "config.yaml, table.exec.state.ttl, long",
    "config.yaml, taskmanager.numberOfTaskSlots, many",
    "config.yaml, state.backend.type, com.example.MissingFactory"
  })
  void reportsFileKeyAndValue(String file, String key, String value) throws IOException {
    runWithFile(
            file,
            key + ": " + value,
            "run",
            writeScript("SELECT n, COUNT(*) FROM (VALUES 1, 1) t(n) GROUP BY n;"))
        .assertError(
            3, "invalid value '" + value + "' for " + key + " in " + temp.resolve(file) + ":");
  }

  @ParameterizedTest
  @CsvSource({
    "flink-conf.yaml, state.backend, filesystem.",
    "flink-conf.yaml, state.backend, ｆｉｌｅｓｙｓｔｅｍ",
    "flink-conf.yaml, parallelism.default, \"3\"",
    "config.yaml, state.backend.type, rocksdb."
  })
  void rejectsInvalidValueInDryRun(String file, String key, String value) throws IOException {
    runWithFile(file, key + ": " + value, "run", "--dry-run", "job.jar")
        .assertError(
            3, "invalid value '" + value + "' for " + key + " in " + temp.resolve(file) + ":");
  }

  @Test
  void omitsFileNameForInvalidOverride() throws IOException {
    Path script = writeScript("SELECT 1;");
    runWithFile("config.yaml", "parallelism.default: 2", "info", "-Dparallelism.default=x", script)
        .assertError(3, "invalid value 'x' for parallelism.default:");
  }

  @Test
  void acceptsFlink1Options() throws IOException {
    String options = "state.backend: filesystem\nstate.savepoints.dir: \"file:" + temp + "\"";
    CliResult run = runWithFile("flink-conf.yaml", options, "run", writeScript("SELECT 40 + 2;"));
    assertThat(run.assertSuccess().out()).contains(" 42 ");
  }

  @Test
  void masksCredentialsInDryRun() throws IOException {
    String options = "s3.access-key: hunter2\nenv.java.opts.all: -Ddb.password=hunter2 -Xss2m";
    assertThat(
            runWithFile("config.yaml", options, "run", "--dry-run", "job.jar")
                .assertSuccess()
                .out())
        .contains("s3.access-key: ******", "env.java.opts.all: -Ddb.password=****** -Xss2m");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "db.password: *hunter2",
        "db.password: !hunter2 x",
        "db.password: !hunter2!x y",
        "db.password: \"hunter2"
      })
  void omitsCredentialFromYamlError(String line) throws IOException {
    CliResult run = runWithFile("config.yaml", line, "run", "--debug", "--dry-run", "job.jar");
    assertThat(run.assertExitCode(3).err()).contains("not valid YAML").doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE t (n INT) WITH ('password' 'hunter2');",
        "CREATE TABLE t (n INT) WITH ('password' = hunter2);",
        "CREATE CATALOG c WITH ('type' = 'missing', 's3.access-key' = 'hunter2');",
        "CREATE TABLE t (n INT) WITH ('connector' = 'missing', 'url' = 'jdbc:x://ann:hunter2@db/x'); SELECT * FROM t;"
      })
  void omitsCredentialFromScriptError(String script) throws IOException {
    assertThat(shell.run("info", "--debug", writeScript(script)).assertExitCode(3).err())
        .contains("line 1")
        .doesNotContain("hunter2");
  }

  private CliResult runWithFile(String file, String text, Object... args) throws IOException {
    Files.writeString(temp.resolve(file), text);
    var environment = new HashMap<>(shell.environment());
    environment.put("FLINK_CONF_DIR", temp.toString());
    return CliResult.runWithEnvironment(environment, args);
  }

  private Path writeScript(String text) throws IOException {
    return Files.writeString(temp.resolve("job.sql"), text);
  }
}
