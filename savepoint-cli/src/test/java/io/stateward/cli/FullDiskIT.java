package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Simulates a full disk with the file size limit `ulimit -f`.
class FullDiskIT {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path directory;

  @Test
  void deletesRewriteOutputAfterWriteError() {
    LauncherProcess launcher = LauncherProcess.of(directory, shell);
    Path out = directory.resolve("out");
    new LauncherProcess(Path.of("bash"), directory, shell.environment())
        .run(
            "-c",
            "ulimit -f 200; exec \"$@\"",
            "-",
            launcher.script(),
            "rewrite",
            SnapshotFixtures.getCartSnapshot("first/native"),
            out)
        .assertError(3, "Cannot write " + out, "File too large");
    assertThat(out).doesNotExist();
  }
}
