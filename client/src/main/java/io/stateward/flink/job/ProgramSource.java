package io.stateward.flink.job;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// The location and arguments of a program.
///
/// @param location a jar or a `.sql` script, as a path or URI
/// @param mainClass the entry point, if not that of the jar's manifest
/// @param arguments the arguments of `main`
/// @param classPath additional class path entries, as paths or URLs
public record ProgramSource(
    String location, @Nullable String mainClass, List<String> arguments, List<String> classPath) {

  /// Whether this is a SQL script.
  public boolean isSql() {
    return location.toLowerCase(Locale.ROOT).endsWith(".sql");
  }
}
