package io.stateward.savepoint;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.core.execution.SavepointFormatType;

/// Snapshots of the same state in each format of unmodified Flink. Each is created once in a JVM.
public enum SnapshotFormatFixture {
  CANONICAL("canonical"),
  NATIVE("rocksdb"),
  INCREMENTAL("rocksdb"),
  /// Restored at another parallelism, which leaves range deletions.
  RESCALED("rocksdb"),
  /// With 256 key groups, and its timers in raw keyed state.
  FULL_CHECKPOINT("rocksdb"),
  COMPRESSED("canonical"),
  /// All within `_metadata`, and with a single key group.
  HEAP("heap"),
  /// With file merging and compression.
  MERGED_FILES("heap");

  private static final Map<SnapshotFormatFixture, Path> CACHED_PATHS =
      new java.util.EnumMap<>(SnapshotFormatFixture.class);

  private final String keyedFormat;

  SnapshotFormatFixture(String keyedFormat) {
    this.keyedFormat = keyedFormat;
  }

  public String keyedFormat() {
    return keyedFormat;
  }

  public Path getPath() {
    if (!CACHED_PATHS.containsKey(this)) {
      try {
        createSnapshot();
      } catch (Exception e) {
        throw new AssertionError(e);
      }
    }
    return CACHED_PATHS.get(this);
  }

  /// The local files that it refers to, `_metadata` first.
  public List<Path> listFiles() {
    try (Snapshot snapshot = Snapshot.open(getPath().toString())) {
      return Stream.concat(
              Stream.of(snapshot.files().metadataFile()),
              snapshot
                  .metadata()
                  .streams()
                  .flatMap(stream -> snapshot.files().locate(stream).stream()))
          .map(file -> Path.of(file.path()))
          .distinct()
          .toList();
    }
  }

  /// Creates an unaligned checkpoint of a backpressured operator.
  public static Path createUnalignedCheckpoint() throws Exception {
    try (var job = startJob(1, "execution.checkpointing.unaligned.enabled=true")) {
      job.sendRound(SampleOperator.SLOW_ROUND, 0);
      job.sendRound(SampleOperator.SLOW_ROUND, 0);
      job.sendRound(SampleOperator.SLOW_ROUND, 20);
      return job.triggerCheckpoint();
    }
  }

  private void createSnapshot() throws Exception {
    String rocksDb = "state.backend.type=rocksdb";
    String incremental = "execution.checkpointing.incremental=true";
    String inFiles = "execution.checkpointing.data-inline-threshold=0";
    String compressed = "execution.checkpointing.snapshot-compression=true";
    switch (this) {
      case CANONICAL, NATIVE, INCREMENTAL -> {
        try (var job = startJob(2, rocksDb, incremental, inFiles).populateState()) {
          CACHED_PATHS.put(INCREMENTAL, job.triggerCheckpoint());
          CACHED_PATHS.put(NATIVE, job.triggerSavepoint(SavepointFormatType.NATIVE));
          CACHED_PATHS.put(CANONICAL, job.triggerSavepoint(SavepointFormatType.CANONICAL));
        }
      }
      case RESCALED -> {
        try (var job =
            startJob(
                3,
                rocksDb,
                incremental,
                "execution.state-recovery.path=" + INCREMENTAL.getPath())) {
          job.sendRound(SampleOperator.REPORT, SampleOperator.KEY_COUNT);
          CACHED_PATHS.put(this, job.triggerCheckpoint());
        }
      }
      case FULL_CHECKPOINT, COMPRESSED -> {
        try (var job =
            startJob(
                    2,
                    rocksDb,
                    compressed,
                    inFiles,
                    "pipeline.max-parallelism=256",
                    "state.backend.rocksdb.timer-service.factory=HEAP")
                .populateState()) {
          CACHED_PATHS.put(FULL_CHECKPOINT, job.triggerCheckpoint());
          CACHED_PATHS.put(COMPRESSED, job.triggerSavepoint(SavepointFormatType.CANONICAL));
        }
      }
      case HEAP -> {
        try (var job =
            startJob(
                    1,
                    "pipeline.max-parallelism=1",
                    "execution.checkpointing.data-inline-threshold=1m")
                .populateState()) {
          CACHED_PATHS.put(this, job.triggerSavepoint(SavepointFormatType.NATIVE));
        }
      }
      case MERGED_FILES -> {
        try (var job =
            startJob(2, compressed, inFiles, "execution.checkpointing.file-merging.enabled=true")
                .populateState()) {
          CACHED_PATHS.put(this, job.triggerCheckpoint());
        }
      }
    }
  }

  private static SampleJob startJob(int parallelism, String... settings) throws Exception {
    Path directory =
        Files.createTempDirectory(Files.createDirectories(Path.of("target/samples")), "job")
            .toRealPath();
    return new SampleJob(
        directory,
        parallelism,
        Stream.of(settings)
            .map(pair -> pair.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
  }
}
