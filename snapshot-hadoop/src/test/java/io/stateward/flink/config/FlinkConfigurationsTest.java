package io.stateward.flink.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkConfigurationsTest {
  @TempDir Path home;

  private Map<String, String> loadConfiguration(String file, String text) throws IOException {
    Files.writeString(Files.createDirectories(home.resolve("conf")).resolve(file), text);
    return FlinkConfigurations.load(Map.of("FLINK_HOME", home.toString()), Map.of("c", "flag"))
        .toMap();
  }

  @ParameterizedTest
  @ValueSource(strings = {"config.yaml", "flink-conf.yaml"})
  void acceptsByteOrderMarkAndCrlf(String file) throws IOException {
    String text = (char) 0xfeff + "a.b: 1 h  \r\n\r\n# note\r\nc: file\r\nd: hdfs://nn:1/x # why";
    assertThat(loadConfiguration(file, text))
        .isEqualTo(Map.of("a.b", "1 h", "c", "flag", "d", "hdfs://nn:1/x"));
  }

  @Test
  void flattensNestedKeys() throws IOException {
    assertThat(loadConfiguration("config.yaml", "rest:\n  port: 9\n"))
        .containsEntry("rest.port", "9");
  }

  @Test
  void acceptsLegacyFileThatIsInvalidYaml() throws IOException {
    assertThat(loadConfiguration("flink-conf.yaml", "env.java.opts: -Da=b: c\n  x: *\nempty:\n"))
        .isEqualTo(Map.of("env.java.opts", "-Da=b: c", "x", "*", "c", "flag"));
  }

  @Test
  void reportsFileAndLineOfSyntaxErrors() {
    assertThatThrownBy(() -> loadConfiguration("flink-conf.yaml", "a: 1\nrest.port:8081\n"))
        .hasMessageContainingAll("flink-conf.yaml, line 2", "space after the colon");
    assertThatThrownBy(() -> loadConfiguration("config.yaml", "a: 1\nb: 2\na: 3\n"))
        .hasMessageContainingAll("config.yaml is not valid YAML", "duplicate key a", "line 3");
    assertThatThrownBy(() -> loadConfiguration("config.yaml", "a:\n"))
        .hasMessageContaining("has no value");
    assertThatThrownBy(() -> loadConfiguration("config.yaml", "rest.port=8081\n"))
        .hasMessageContaining("'key: value'");
  }

  @Test
  void requiresConfigurationFileOnlyIfDirectoryIsSet() throws IOException {
    assertThatThrownBy(
            () -> FlinkConfigurations.load(Map.of("FLINK_CONF_DIR", home.toString()), Map.of()))
        .hasMessageContaining("no config.yaml or flink-conf.yaml in " + home);
    assertThat(FlinkConfigurations.load(Map.of("FLINK_HOME", ""), Map.of()).toMap()).isEmpty();
  }
}
