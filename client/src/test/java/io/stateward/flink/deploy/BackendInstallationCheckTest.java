package io.stateward.flink.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.flink.backend.BackendJar;
import io.stateward.flink.job.JobException;
import java.util.List;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BackendInstallationCheckTest {
  @ParameterizedTest
  @CsvSource({
    "25, /opt/stateward/flink-dist.jar, Copy stateward-backend-flink-1.20.jar into lib/",
    "25, /lib/stateward-backend.jar, Replace it with stateward-backend-flink-1.20.jar",
    "25, /lib/stateward-backend.jar:/lib/stateward-backend-flink-1.20.jar, Replace it with",
    "17, /lib/stateward-backend-flink-1.20.jar, on Java 17",
    "1.8, /lib/stateward-backend-flink-1.20.jar, on Java 8"
  })
  void rejectsClusterThatCannotLoadBackend(String java, String classPath, String expected) {
    assertThatThrownBy(() -> checkFlink1Cluster(java, classPath))
        .isInstanceOf(JobException.class)
        .hasMessageContaining(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/lib/stateward-backend-flink-1.20.jar", "/lib/a.jar:/lib/stateward-0.1.0.jar"})
  void acceptsExpectedOrRenamedJar(String classPath) {
    assertThatCode(() -> checkFlink1Cluster("25", classPath)).doesNotThrowAnyException();
  }

  @Test
  void namesJarOnlyForMissingBackendClass() {
    assertThat(
            BackendInstallationCheck.formatMissingJarHint(
                "ClassNotFoundException: io.stateward.flink.backend.StatewardBackend", "2.3"))
        .contains("Copy stateward-backend.jar into lib/");
    assertThat(
            BackendInstallationCheck.formatMissingJarHint("ClassNotFoundException: my.Job", "2.3"))
        .isEmpty();
  }

  private static void checkFlink1Cluster(String java, String classPath) throws JobException {
    Map<String, Object> environment =
        Map.of(
            "jvm", Map.of("version", "OpenJDK 64-Bit Server VM - Vendor - " + java + "/25.0.1+8"),
            "classpath", List.of(classPath.split(":", -1)));
    BackendInstallationCheck.checkEnvironment(
        new ObjectMapper().valueToTree(environment), "the cluster", BackendJar.FLINK_1_20);
  }
}
