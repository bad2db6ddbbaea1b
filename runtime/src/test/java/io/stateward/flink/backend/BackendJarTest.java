package io.stateward.flink.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BackendJarTest {
  @ParameterizedTest
  @CsvSource({
    "1.20, FLINK_2, stateward-backend-flink-1.20.jar",
    "2.0, FLINK_1_20, stateward-backend.jar",
    "2.3, FLINK_1_20, stateward-backend.jar"
  })
  void wrongJarNamesExpectedJar(String release, BackendJar wrongJar, String expectedName) {
    assertThat(BackendJar.findForRelease(release).map(BackendJar::getFileName))
        .contains(expectedName);
    assertThatThrownBy(() -> wrongJar.checkRelease(release))
        .isInstanceOf(IllegalConfigurationException.class)
        .hasMessageContainingAll("this is Flink " + release, "Replace it with " + expectedName);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.19", "1.2", "2.4", "2.20"})
  void unsupportedReleaseListsBothJars(String release) {
    for (BackendJar jar : BackendJar.values()) {
      assertThatThrownBy(() -> jar.checkRelease(release))
          .isInstanceOf(IllegalConfigurationException.class)
          .hasMessageContainingAll(
              "does not run on Flink " + release,
              "stateward-backend.jar is for Flink 2.0 to 2.3",
              "stateward-backend-flink-1.20.jar is for Flink 1.20");
    }
  }
}
