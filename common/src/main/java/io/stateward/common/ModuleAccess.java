package io.stateward.common;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;

/// The `--add-opens` and `--add-exports` options that a JVM needs to run Flink or Kryo.
///
/// They are in an argument file, which the launcher and the build also pass to `java`.
public final class ModuleAccess {
  private static final String RESOURCE = "module-access.args";

  private ModuleAccess() {}

  /// The options, one for each package.
  public static List<String> readJvmOptions() {
    try (InputStream content =
        Objects.requireNonNull(ModuleAccess.class.getResourceAsStream(RESOURCE), RESOURCE)) {
      return new String(content.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> line.startsWith("--"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the resource " + RESOURCE, e);
    }
  }
}
