package io.stateward.flink.plugin;

import java.io.IOException;
import java.net.URI;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.PluginFileSystemFactory;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;

/// Creates the file systems of one scheme with the plugin of the highest priority that runs on this
/// Java release. Older Hadoop releases call `Subject.getSubject`, which always throws since Java
/// 24.
final class SchemeFactory implements FileSystemFactory {
  private static final String UNSUPPORTED_CALL = "getSubject is not supported";

  private final String scheme;
  private final List<FileSystemFactory> candidates;
  private Configuration configuration = new Configuration();

  /// @param factories the factories of all schemes; those of `scheme` are selected
  SchemeFactory(String scheme, List<FileSystemFactory> factories) {
    this.scheme = scheme;
    candidates = factories.stream().filter(factory -> factory.getScheme().equals(scheme)).toList();
  }

  @Override
  public String getScheme() {
    return scheme;
  }

  @Override
  public int getPriority() {
    return candidates.stream().mapToInt(this::getPriority).max().orElseThrow();
  }

  @Override
  public void configure(Configuration configuration) {
    this.configuration = configuration;
    for (FileSystemFactory candidate : candidates) {
      try (var _ = TemporaryClassLoaderContext.of(candidate.getClassLoader())) {
        candidate.configure(configuration);
      }
    }
  }

  @Override
  public FileSystem create(URI uri) throws IOException {
    List<FileSystemFactory> ranked =
        candidates.stream()
            .sorted(Comparator.<FileSystemFactory>comparingInt(this::getPriority).reversed())
            .toList();
    for (FileSystemFactory candidate : ranked) {
      try {
        return PluginFileSystemFactory.of(candidate).create(uri);
      } catch (IOException | RuntimeException e) {
        if (ExceptionUtils.findThrowableWithMessage(e, UNSUPPORTED_CALL).isEmpty()) {
          throw e;
        }
      }
    }
    throw new IOException(
        "the plugin %s contains a Hadoop release that cannot run on Java %d\n"
                .formatted(ranked.getFirst().getClass().getName(), Runtime.version().feature())
            + (FileSystemPlugins.S3_SCHEMES.contains(scheme)
                ? "Replace it with flink-s3-fs-native or flink-s3-fs-presto."
                : "Replace it with a build that contains a newer Hadoop."));
  }

  private int getPriority(FileSystemFactory factory) {
    try {
      return configuration
          .getOptional(CoreOptions.fileSystemFactoryPriority(scheme, factory.getClass().getName()))
          .orElseGet(factory::getPriority);
    } catch (NoSuchMethodError _) {
      // A child JVM can run on the jars of an earlier Flink, which has no priorities.
      return 0;
    }
  }
}
