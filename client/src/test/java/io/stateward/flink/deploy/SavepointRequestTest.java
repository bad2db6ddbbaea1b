package io.stateward.flink.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class SavepointRequestTest {
  private static final Map<String, String> CONFIGURED = Map.of("state.savepoints.dir", "hdfs:///a");

  @Test
  void prefersArgumentToConfiguredDirectory() {
    assertThat(createRequest("/b", CONFIGURED).directory()).isEqualTo("/b");
    assertThat(createRequest(null, CONFIGURED).directory()).isEqualTo("hdfs:///a");
    assertThat(createRequest(null, Map.of()).directory()).isNull();
  }

  @Test
  void resolvesRelativeDirectoryOnClient() {
    assertThat(createRequest("c", Map.of()).directory())
        .isEqualTo("file:" + Path.of("c").toAbsolutePath());
  }

  @Test
  void rejectsBlankDirectory() {
    assertThatIllegalArgumentException().isThrownBy(() -> createRequest(" ", CONFIGURED));
  }

  private static SavepointRequest createRequest(
      @Nullable String directory, Map<String, String> settings) {
    return SavepointRequest.of(
        directory,
        Configuration.fromMap(settings),
        SavepointFormatType.CANONICAL,
        SavepointRequest.PostSavepointAction.STOP);
  }
}
