package io.stateward.cli;

import io.stateward.flink.KeepFirst;
import io.stateward.flink.StatewardBackendFactory;
import io.stateward.state.DeduplicationMode;
import io.stateward.temporary.TemporaryDirectory;
import io.stateward.testdata.types.AllFormatsGenerator;
import io.stateward.testdata.types.CartJob;
import io.stateward.testdata.types.IdleJobSnapshotter;
import io.stateward.testdata.types.KnownTimestampsJob;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;

/// Snapshots with known rows, which unmodified Flink writes once for all tests. Tests must not
/// modify them.
@SuppressWarnings("TimeInStaticInitializer") // The initializer writes the snapshots.
public final class SnapshotFixtures {
  /// The key count of [CartJob]: about 60 per key group.
  public static final int CART_KEY_COUNT = 8000;

  public static final int CART_HISTORY_LENGTH = 150_000;

  /// The lower and upper bounds of every `lastWrite` timestamp.
  public static final Instant START_TIME = Instant.now().minusMillis(1);

  public static final Instant END_TIME;

  static final int KNOWN_TIMESTAMPS_KEY_COUNT = 600;

  /// A savepoint of [KnownTimestampsJob] on Flink's RocksDB backend.
  static final Path KNOWN_TIMESTAMPS;

  /// A savepoint from the Stateward backend with 10 keys in each of the operators `fixed` and
  /// `sliding`, and a TTL of 1 hour.
  static final Path RECORDED_TTL;

  private static final Map<String, Path> FORMATS;
  private static final Map<String, Path> CARTS = new LinkedHashMap<>();

  static {
    try (MiniCluster cluster = IdleJobSnapshotter.startCluster()) {
      Path directory = TemporaryDirectory.create().resolve("snapshots");
      FORMATS = AllFormatsGenerator.writeSnapshots(cluster, directory);
      writeCartSnapshots(cluster, directory, "first", "rocksdb");
      writeCartSnapshots(cluster, directory, "second", "hashmap");
      KNOWN_TIMESTAMPS =
          writeSavepoint(
              cluster, directory, "rocksdb", KNOWN_TIMESTAMPS_KEY_COUNT, KnownTimestampsJob::build);
      RECORDED_TTL =
          writeSavepoint(
              cluster,
              directory,
              StatewardBackendFactory.class.getName(),
              10,
              Deduplication::build);
      END_TIME = Instant.now();
    } catch (Exception e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  private SnapshotFixtures() {}

  /// Returns the format names of the `AllStateKindsJob` snapshots.
  public static List<String> listFormats() {
    return List.copyOf(FORMATS.keySet());
  }

  public static Path getAllStateKindsSnapshot(String format) {
    return FORMATS.get(format);
  }

  /// Returns an uncompressed canonical savepoint of `AllStateKindsJob`.
  public static Path getAllStateKindsSnapshot() {
    return getAllStateKindsSnapshot("rocksdb-incremental/canonical");
  }

  /// Returns a savepoint of [CartJob]. `name` is `first` or `second`, followed by `/canonical` or
  /// `/native`.
  public static Path getCartSnapshot(String name) {
    return CARTS.get(name);
  }

  /// Copies `savepoint` to `target`, for a test that corrupts it.
  public static Path copySavepoint(Path savepoint, Path target) {
    try (Stream<Path> files = Files.list(savepoint)) {
      Files.createDirectories(target);
      for (Path file : files.toList()) {
        Files.copy(file, target.resolve(file.getFileName()));
      }
      return target;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path writeSavepoint(
      MiniCluster cluster,
      Path directory,
      String backend,
      int keyCount,
      Consumer<DataStream<Long>> topology) {
    try (var job =
        new IdleJobSnapshotter(
            cluster, directory, Map.of("state.backend.type", backend), keyCount, topology)) {
      return job.getCanonicalSavepoint();
    }
  }

  /// A separate class, because Flink's threads would block on the static initializer of the outer
  /// class.
  private static final class Deduplication {
    static void build(DataStream<Long> numbers) {
      for (DeduplicationMode mode : DeduplicationMode.values()) {
        numbers
            .keyBy(n -> n, Types.LONG)
            .filter(new KeepFirst<>(Duration.ofHours(1), mode))
            .uid(mode.name().toLowerCase(Locale.ROOT));
      }
    }
  }

  private static void writeCartSnapshots(
      MiniCluster cluster, Path directory, String version, String backend) {
    try (var job =
        new IdleJobSnapshotter(
            cluster,
            directory.resolve(version),
            Map.of("state.backend.type", backend),
            CART_KEY_COUNT,
            numbers -> CartJob.build(numbers, version.equals("second"), CART_HISTORY_LENGTH))) {
      CARTS.put(version + "/canonical", job.getCanonicalSavepoint());
      CARTS.put(version + "/native", job.takeNativeSavepoint());
    }
  }
}
