package io.stateward.flink.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class JavaCommandBuilderTest {
  @Test
  void passesTheAotCacheOnlyToAChildWithTheSameClassPath() {
    List<String> options =
        List.of("-Xmx1g", "-XX:AOTCache=job.aot", "-XX:AOTCacheOutput=x", "-javaagent:x");
    String classPath = JavaCommandBuilder.getCurrentClassPath();

    assertThat(options)
        .filteredOn(option -> JavaCommandBuilder.isInheritable(option, classPath))
        .containsExactly("-Xmx1g", "-XX:AOTCache=job.aot");
    assertThat(options)
        .filteredOn(option -> JavaCommandBuilder.isInheritable(option, "flink-dist.jar"))
        .containsExactly("-Xmx1g");
  }
}
