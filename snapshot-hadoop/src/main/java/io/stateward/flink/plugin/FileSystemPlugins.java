package io.stateward.flink.plugin;

import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.plugin.DefaultPluginManager;
import org.apache.flink.core.plugin.DirectoryBasedPluginFinder;
import org.apache.flink.core.plugin.PluginDescriptor;
import org.apache.flink.core.plugin.PluginManager;
import org.jspecify.annotations.Nullable;

/// The user's plugins, each with its own class loader, and the bundled S3 plugin as their fallback.
public final class FileSystemPlugins implements PluginManager {
  /// The schemes under which Flink's plugins provide S3.
  public static final List<String> S3_SCHEMES = List.of("s3", "s3a", "s3p");

  /// Process-wide cache, because loading a plugin's classes is slow and its loader is never closed.
  private static final Map<CacheKey, PluginManager> MANAGERS = new ConcurrentHashMap<>();

  private final PluginManager userPlugins;
  private final @Nullable PluginManager bundledPlugins;

  /// @param userDirectory has one subdirectory for each plugin; may be empty or missing
  /// @param bundledDirectory has the same layout, and contains the bundled plugins
  public FileSystemPlugins(
      String userDirectory, String bundledDirectory, Configuration configuration)
      throws IOException {
    userPlugins =
        findPlugins(userDirectory, configuration)
            .orElseGet(() -> new DefaultPluginManager(List.of(), new String[0]));
    bundledPlugins = findPlugins(bundledDirectory, configuration).orElse(null);
  }

  @Override
  public <P> Iterator<P> load(Class<P> service) {
    return service == FileSystemFactory.class
        ? loadFactories().stream().map(service::cast).iterator()
        : userPlugins.load(service);
  }

  /// Returns the factory that Flink would select for `scheme`, configured with `configuration`.
  public Optional<FileSystemFactory> findFactory(String scheme, Configuration configuration) {
    Optional<FileSystemFactory> factory =
        loadFactories().stream()
            .filter(candidate -> candidate.getScheme().equals(scheme))
            .findFirst();
    factory.ifPresent(found -> found.configure(configuration));
    return factory;
  }

  /// Returns one factory for each scheme.
  private List<FileSystemFactory> loadFactories() {
    List<FileSystemFactory> factories = new ArrayList<>();
    userPlugins.load(FileSystemFactory.class).forEachRemaining(factories::add);
    if (bundledPlugins != null) {
      for (String scheme : S3_SCHEMES) {
        factories.add(new BundledS3Factory(scheme, bundledPlugins));
      }
    }
    return factories.stream()
        .map(FileSystemFactory::getScheme)
        .distinct()
        .<FileSystemFactory>map(scheme -> new SchemeFactory(scheme, factories))
        .toList();
  }

  private static Optional<PluginManager> findPlugins(String directory, Configuration configuration)
      throws IOException {
    if (directory.isEmpty() || !Files.isDirectory(Path.of(directory))) {
      return Optional.empty();
    }
    Collection<PluginDescriptor> descriptors =
        new DirectoryBasedPluginFinder(Path.of(directory)).findPlugins();
    String[] parentFirstPatterns = CoreOptions.getPluginParentFirstLoaderPatterns(configuration);
    List<String> jars =
        descriptors.stream()
            .flatMap(descriptor -> Stream.of(descriptor.getPluginResourceURLs()))
            .map(URL::toString)
            .toList();
    return Optional.of(
        MANAGERS.computeIfAbsent(
            new CacheKey(jars, List.of(parentFirstPatterns)),
            _ -> new DefaultPluginManager(descriptors, parentFirstPatterns)));
  }

  private record CacheKey(List<String> jars, List<String> parentFirstPatterns) {}
}
