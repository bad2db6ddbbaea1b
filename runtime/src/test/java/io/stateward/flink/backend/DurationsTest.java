package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
  @ParameterizedTest
  @CsvSource({
    "0, PT0S",
    "0s, PT0S",
    "90s, PT90S",
    "' 6 H ', PT6H",
    "10min, PT10M",
    "PT1H, PT1H",
    "999999999d, P100000D"
  })
  void acceptsFlinksSyntaxWithAUnit(String text, Duration expected) {
    assertThat(Durations.parse(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"3600", " 3600 ", "1", "", "-5s", "1.5h", "5 weeks", "999us"})
  void rejectsInvalidTtlSetting(String text) {
    String key = "state.backend.stateward.ttl.seen";

    assertThatThrownBy(() -> TtlOverrides.from(Configuration.fromMap(Map.of(key, text))))
        .isInstanceOf(IllegalConfigurationException.class)
        .hasMessageContainingAll(key, "'" + text + "'", "with a unit");
  }
}
