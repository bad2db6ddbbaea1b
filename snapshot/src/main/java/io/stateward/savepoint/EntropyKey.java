package io.stateward.savepoint;

import io.stateward.common.Internal;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.Optional;

/// The marker in a configured checkpoint or savepoint directory on an object store. Flink removes
/// it from the path of `_metadata`, and replaces it with random characters for each data file.
@Internal
public final class EntropyKey {
  private static final String OPTION = "s3.entropy.key";

  /// The value in Flink's documentation. The option has no default.
  private static final String CONVENTIONAL_KEY = "_entropy_";

  private EntropyKey() {}

  /// Whether the file system of `location` may inject entropy. Local disk and HDFS do not.
  public static boolean isSupportedAt(Location location) {
    return !location.isLocal() && !location.scheme().equals("hdfs");
  }

  public static boolean isConfigured(Storage storage) {
    return findConfiguredKey(storage).isPresent();
  }

  /// Returns `location` without the first occurrence of the key, or empty if it has none.
  public static Optional<Location> removeFrom(Location location, Storage storage) {
    if (!isSupportedAt(location)) {
      return Optional.empty();
    }
    String key = findConfiguredKey(storage).orElse(CONVENTIONAL_KEY);
    String path = location.path();
    int index = path.indexOf(key);
    return index < 0
        ? Optional.empty()
        : Optional.of(
            location
                .root()
                .resolve(path.substring(0, index) + path.substring(index + key.length())));
  }

  /// Returns the snapshot's actual location: `location` without the key, unless the snapshot was
  /// written without entropy injection.
  public static Location resolveSnapshot(Location location, Storage storage) {
    return removeFrom(location, storage)
        .filter(
            withoutKey -> !isSnapshot(location, storage) && storage.stat(withoutKey).isPresent())
        .orElse(location);
  }

  private static boolean isSnapshot(Location location, Storage storage) {
    return storage.stat(location).filter(it -> it.kind() == FileInfo.Kind.FILE).isPresent()
        || storage.stat(location.resolve(Metadata.FILE_NAME)).isPresent();
  }

  private static Optional<String> findConfiguredKey(Storage storage) {
    return storage.findSetting(OPTION).filter(key -> !key.isEmpty());
  }
}
