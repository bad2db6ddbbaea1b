package io.stateward.savepoint.hadoop;

import io.stateward.flink.plugin.FileSystemPlugins;
import io.stateward.savepoint.storage.FileSystemAdapter;
import io.stateward.savepoint.storage.FileSystemAdapterProvider;
import io.stateward.savepoint.storage.Location;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The file systems that Flink supports: HDFS through Hadoop's client, and any other scheme through
/// a plugin. Hadoop's classes are loaded only when they are needed.
public final class FlinkFileSystemProvider implements FileSystemAdapterProvider {
  private Map<String, String> environment = Map.of();
  private Map<String, String> overrides = Map.of();
  private @Nullable FileSystemConfiguration configuration;

  @Override
  public void configure(Map<String, String> environment, Map<String, String> overrides) {
    this.environment = environment;
    this.overrides = overrides;
  }

  /// A plugin can have any scheme.
  @Override
  public boolean supportsScheme(String scheme) {
    return true;
  }

  /// Returns less than the default, so that a provider for a specific scheme takes precedence.
  @Override
  public int getPriority() {
    return -1;
  }

  @Override
  public FileSystemAdapter connect(Location root) throws IOException {
    if (root.scheme().equals("hdfs")) {
      return HdfsFileSystemAdapter.connect(root.authority(), getConfiguration());
    }
    return FileSystemPlugins.S3_SCHEMES.contains(root.scheme())
        ? S3FileSystemAdapter.connect(root, getConfiguration())
        : new PluginFileSystemAdapter(
            PluginFileSystemAdapter.createFileSystem(root, getConfiguration().flink()));
  }

  @Override
  public Optional<String> findSetting(String key) throws IOException {
    return Optional.ofNullable(getConfiguration().flink().getString(key, null));
  }

  @Override
  public Map<String, String> getFlinkSettings() throws IOException {
    return new HadoopConfigurationLoader(getConfiguration()).getFlinkSettings();
  }

  private FileSystemConfiguration getConfiguration() throws IOException {
    if (configuration == null) {
      configuration = FileSystemConfiguration.load(environment, overrides);
    }
    return configuration;
  }
}
