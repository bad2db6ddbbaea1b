package io.stateward.flink.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// These tests only translate settings, and create no S3 client.
class BundledS3SettingsTest {
  @Test
  void translatesHadoopAndPrestoKeys() throws IOException {
    assertThat(
            translateSettings(
                Map.of(
                    "fs.s3a.endpoint", "127.0.0.1:9000",
                    "fs.s3a.connection.ssl.enabled", "false",
                    "s3.endpoint.region", "eu-west-1",
                    "presto.s3.access-key", "access",
                    "s3a.secret.key", "ignored",
                    "s3.secret-key", "secret",
                    "fs.s3a.path.style.access", "true")))
        .containsAllEntriesOf(
            Map.of(
                "s3.endpoint", "http://127.0.0.1:9000",
                "s3.region", "eu-west-1",
                "s3.access-key", "access",
                "s3.secret-key", "secret",
                "s3.path-style-access", "true"));
  }

  @Test
  void setsDefaultRegionOnlyForCustomEndpoint() throws IOException {
    assertThat(translateSettings(Map.of("s3.endpoint", "127.0.0.1:9000")))
        .containsEntry("s3.endpoint", "https://127.0.0.1:9000")
        .containsEntry("s3.region", "us-east-1");
    assertThat(translateSettings(Map.of())).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fs.s3a.server-side-encryption-algorithm",
        "s3.encryption.algorithm",
        "presto.s3.sse.enabled",
        "fs.s3a.bucket.state.endpoint"
      })
  void rejectsUnsupportedSetting(String key) {
    assertThatThrownBy(() -> translateSettings(Map.of(key, "true"))).hasMessageContaining(key);
  }

  private static Map<String, String> translateSettings(Map<String, String> settings)
      throws IOException {
    return BundledS3Settings.translateConfiguration("s3", Configuration.fromMap(settings), Map.of())
        .toMap();
  }
}
