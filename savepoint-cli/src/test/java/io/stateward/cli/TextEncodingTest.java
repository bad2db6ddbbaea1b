package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// CRLF line endings, a byte order mark, non-ASCII comments and a missing final newline in a
/// configuration file or script do not change the job plan.
@Timeout(120)
class TextEncodingTest {
  private static final String SETTINGS =
      "parallelism.default: 3\npipeline.max-parallelism: 30\npipeline.operator-chaining: false\n";
  private static final String SCRIPT =
      """
      SET 'pipeline.name' = 'Orders';
      CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen');
      CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
      INSERT INTO nowhere SELECT DISTINCT n FROM numbers;
      """;

  @TempDir Path temp;

  @ParameterizedTest
  @ValueSource(strings = {"config.yaml", "flink-conf.yaml"})
  void producesSamePlanForEveryTextVariant(String file) throws IOException {
    String expectedPlan = planJob(file, SETTINGS, SCRIPT);
    assertThat(expectedPlan).contains("\"Orders\"", "\"parallelism\": 3", "\"maxParallelism\": 30");
    String byteOrderMark = Character.toString(0xfeff);

    assertThat(
            List.of(
                planJob(file, SETTINGS.replace("\n", "\r\n"), SCRIPT.replace("\n", "\r\n")),
                planJob(file, byteOrderMark + SETTINGS, byteOrderMark + SCRIPT),
                planJob(
                    file,
                    byteOrderMark + "# 并行度：三\r\n\r\n" + SETTINGS.replace("\n", "  # 注释\n"),
                    "-- 订单；不要改 'x\n/* 去重; */\n" + SCRIPT.replace("\n", " -- 注释\n")),
                planJob(
                    file,
                    SETTINGS.strip(),
                    SCRIPT
                        .replace("SET 'pipeline.name' = 'Orders'", "set pipeline.name=Orders")
                        .replaceFirst(";\n$", ""))))
        .containsOnly(expectedPlan);
  }

  private String planJob(String file, String settings, String script) throws IOException {
    Files.writeString(temp.resolve(file), settings);
    Path job = Files.writeString(temp.resolve("job.sql"), script);
    CliResult info =
        CliResult.runWithEnvironment(
            Map.of("FLINK_CONF_DIR", temp.toString()), "info", "--json", job);
    // The planner numbers operators across all the scripts of a process.
    return info.assertSuccess().out().replaceAll("\\[\\d+]", "");
  }
}
