package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Uses a child process, because Flink reads `FLINK_CONF_DIR` from the process environment.
class LegacyConfigurationIT {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @Test
  void runsWithADirectoryThatHasOnlyTheLegacyFile() throws IOException {
    Files.writeString(
        temp.resolve("flink-conf.yaml"),
        "state.backend: filesystem\ntable.local-time-zone: Asia/Tokyo\n");
    Path script =
        Files.writeString(
            temp.resolve("job.sql"), "SELECT CAST(TO_TIMESTAMP_LTZ(0, 3) AS STRING);");

    CliResult run =
        LauncherProcess.of(temp, shell)
            .withEnvironment(Map.of("FLINK_CONF_DIR", temp.toString()))
            .run("run", script);

    assertThat(run.assertSuccess().out()).contains("1970-01-01 09:00:00");
  }
}
