package io.stateward.savepoint.storage;

import io.stateward.common.Internal;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/// Provides file systems other than the local one. Each [Storage] finds its own instances with
/// [java.util.ServiceLoader] when it first needs one, and calls them from one thread at a time.
@Internal
public interface FileSystemAdapterProvider {
  /// Called once, before any other method. It must not do I/O.
  ///
  /// @param environment the environment variables
  /// @param overrides settings that take precedence over any configuration file
  void configure(Map<String, String> environment, Map<String, String> overrides);

  boolean supportsScheme(String scheme);

  /// Among the providers that support a scheme, the one with the highest priority is used.
  default int getPriority() {
    return 0;
  }

  /// Connects to the file system whose root directory is `root`.
  FileSystemAdapter connect(Location root) throws IOException;

  /// The value of `key` in the configuration that this provider reads.
  default Optional<String> findSetting(String key) throws IOException {
    return Optional.empty();
  }

  /// Returns the settings with which a Flink job accesses the same file systems.
  default Map<String, String> getFlinkSettings() throws IOException {
    return Map.of();
  }
}
