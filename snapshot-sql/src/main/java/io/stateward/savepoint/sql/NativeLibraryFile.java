package io.stateward.savepoint.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/// The copy of DuckDB's native library that its driver extracts to `java.io.tmpdir`. The driver
/// deletes it only at a normal JVM exit, and has no setting for its location.
final class NativeLibraryFile {
  private static final Pattern MAPPED_COPY =
      Pattern.compile("/(libduckdb_java\\d+\\.so)$", Pattern.MULTILINE);

  private NativeLibraryFile() {}

  /// Deletes the copy that this process has loaded. The memory mapping remains valid.
  static void unlinkLoadedCopy() {
    try {
      var copy = MAPPED_COPY.matcher(Files.readString(Path.of("/proc/self/maps"), ISO_8859_1));
      while (copy.find()) {
        Files.deleteIfExists(Path.of(System.getProperty("java.io.tmpdir"), copy.group(1)));
      }
    } catch (IOException _) {
      // Without procfs, the driver's own deletion applies.
    }
  }
}
