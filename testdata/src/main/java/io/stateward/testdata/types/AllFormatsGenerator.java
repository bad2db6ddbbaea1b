package io.stateward.testdata.types;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import org.apache.flink.runtime.minicluster.MiniCluster;

/// Writes snapshots of [AllStateKindsJob] in every format, using unmodified Flink.
public final class AllFormatsGenerator {
  private static final String BACKEND = "state.backend.type";
  private static final String INCREMENTAL = "execution.checkpointing.incremental";
  private static final String COMPRESSED = "execution.checkpointing.snapshot-compression";
  private static final String INLINE_THRESHOLD = "execution.checkpointing.data-inline-threshold";
  private static final String FILE_MERGING = "execution.checkpointing.file-merging.enabled";
  private static final String UNALIGNED = "execution.checkpointing.unaligned.enabled";
  private static final String TIMER_SERVICE = "state.backend.rocksdb.timer-service.factory";

  private AllFormatsGenerator() {}

  /// Writes the snapshots and returns their paths under the keys `RUN/canonical`, `RUN/native` and
  /// `RUN/checkpoint`. All snapshots of one run contain identical state, including TTL timestamps.
  public static SequencedMap<String, Path> writeSnapshots(MiniCluster cluster, Path directory) {
    SequencedMap<String, Map<String, String>> runs = new LinkedHashMap<>();
    runs.put(
        "rocksdb-incremental",
        Map.of(BACKEND, "rocksdb", INCREMENTAL, "true", INLINE_THRESHOLD, "0"));
    runs.put(
        "rocksdb-full-compressed",
        Map.of(
            BACKEND, "rocksdb", INCREMENTAL, "false", COMPRESSED, "true", TIMER_SERVICE, "HEAP"));
    runs.put(
        "rocksdb-merged-unaligned",
        Map.of(
            BACKEND,
            "rocksdb",
            INCREMENTAL,
            "true",
            FILE_MERGING,
            "true",
            UNALIGNED,
            "true",
            TIMER_SERVICE,
            "HEAP"));
    runs.put("heap-inlined", Map.of(BACKEND, "hashmap", INLINE_THRESHOLD, "1mb"));
    runs.put(
        "heap-merged-compressed",
        Map.of(BACKEND, "hashmap", FILE_MERGING, "true", COMPRESSED, "true"));
    SequencedMap<String, Path> snapshots = new LinkedHashMap<>();
    runs.forEach((name, settings) -> {
      try (var job =
          new IdleJobSnapshotter(
              cluster,
              directory.resolve(name),
              settings,
              AllStateKindsJob.KEY_COUNT,
              AllStateKindsJob::build)) {
        snapshots.put(name + "/canonical", job.getCanonicalSavepoint());
        // Flink omits heap timers from native RocksDB savepoints.
        if (!settings.containsKey(TIMER_SERVICE)) {
          snapshots.put(name + "/native", job.takeNativeSavepoint());
        }
        snapshots.put(name + "/checkpoint", job.takeCheckpoint());
      }
    });
    return snapshots;
  }
}
