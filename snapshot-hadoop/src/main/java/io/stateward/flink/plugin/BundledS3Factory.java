package io.stateward.flink.plugin;

import java.io.IOException;
import java.net.URI;
import java.util.Iterator;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.PluginFileSystemFactory;
import org.apache.flink.core.plugin.PluginManager;

/// Provides one S3 scheme with `flink-s3-fs-native`, whose jar is opened on first use.
final class BundledS3Factory implements FileSystemFactory {
  private final String scheme;
  private final PluginManager plugins;
  private Configuration configuration = new Configuration();

  BundledS3Factory(String scheme, PluginManager plugins) {
    this.scheme = scheme;
    this.plugins = plugins;
  }

  @Override
  public String getScheme() {
    return scheme;
  }

  /// Returns the lowest priority, so that any other factory takes precedence.
  @Override
  public int getPriority() {
    return Integer.MIN_VALUE;
  }

  @Override
  public void configure(Configuration configuration) {
    this.configuration = configuration;
  }

  @Override
  public FileSystem create(URI uri) throws IOException {
    Iterator<FileSystemFactory> factories = plugins.load(FileSystemFactory.class);
    if (!factories.hasNext()) {
      throw new IOException("the bundled S3 plugin is missing; reinstall Stateward");
    }
    // The plugin's factories differ only in their scheme, and its file system uses that of `uri`.
    FileSystemFactory factory = PluginFileSystemFactory.of(factories.next());
    factory.configure(
        BundledS3Settings.translateConfiguration(scheme, configuration, System.getenv()));
    return factory.create(uri);
  }
}
