package io.stateward.testdata.history;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointProperties;
import org.apache.flink.runtime.checkpoint.CheckpointRetentionPolicy;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;

/// A checkpoint directory created without running a job. Flink's writer produces the `_metadata`
/// files, and the data files contain random bytes.
///
/// @param directory the local path of the directory
/// @param uri the URI of the directory as recorded in its `_metadata` files
public record SyntheticJobDirectory(Path directory, String uri) {
  private static final int FILE_SIZE = 100;

  /// Creates a job directory whose `_metadata` files record its local path.
  public static SyntheticJobDirectory create(Path directory) throws IOException {
    Files.createDirectories(directory.resolve("shared"));
    Files.createDirectories(directory.resolve("taskowned"));
    return new SyntheticJobDirectory(directory, "file:" + directory);
  }

  /// Returns the same directory with `recordedUri` as the URI that new state handles record.
  public SyntheticJobDirectory withUri(String recordedUri) {
    return new SyntheticJobDirectory(directory, recordedUri);
  }

  /// Writes `size` random bytes to a new file in `directory`, named with a UUID as in Flink.
  public static Path writeDataFile(Path directory, int size) throws IOException {
    UUID name = UUID.randomUUID();
    byte[] bytes = new byte[size];
    new Random(name.hashCode()).nextBytes(bytes);
    return Files.write(Files.createDirectories(directory).resolve(name.toString()), bytes);
  }

  public static Path writeDataFile(Path directory) throws IOException {
    return writeDataFile(directory, FILE_SIZE);
  }

  /// Writes a data file into the `shared` subdirectory.
  public Path writeSharedFile() throws IOException {
    return writeDataFile(directory.resolve("shared"));
  }

  /// Returns a state handle with the absolute URI of `file`, which is in this job directory.
  public StreamStateHandle createHandle(Path file) {
    return createAbsoluteHandle(uri + "/" + directory.relativize(file), file.toFile().length());
  }

  public static StreamStateHandle createAbsoluteHandle(String uri, long size) {
    return new FileStateHandle(new org.apache.flink.core.fs.Path(uri), size);
  }

  /// Returns a relative state handle for `file`, which is in the same directory as `_metadata`.
  public static StreamStateHandle createRelativeHandle(Path file) {
    return new RelativeFileStateHandle(
        new org.apache.flink.core.fs.Path(file.toUri()),
        file.getFileName().toString(),
        file.toFile().length());
  }

  /// Writes `chk-ID` with one exclusive file and references to the `shared` files of this job.
  public Path writeCheckpoint(long id, Path... shared) throws IOException {
    return writeCheckpoint(id, Stream.of(shared).map(this::createHandle).toList());
  }

  /// Writes `chk-ID` with one exclusive file and the `shared` state handles.
  public Path writeCheckpoint(long id, List<StreamStateHandle> shared) throws IOException {
    var retained = CheckpointRetentionPolicy.RETAIN_ON_CANCELLATION;
    return writeSnapshot(
        directory.resolve("chk-" + id), id, shared, CheckpointProperties.forCheckpoint(retained));
  }

  /// Writes a native savepoint with one exclusive file and `sstFiles`, which must be in
  /// `directory`.
  public static Path writeSavepoint(Path directory, long id, Path... sstFiles) throws IOException {
    return writeSnapshot(
        directory,
        id,
        Stream.of(sstFiles).map(SyntheticJobDirectory::createRelativeHandle).toList(),
        CheckpointProperties.forSavepoint(false, SavepointFormatType.NATIVE));
  }

  /// Sets the modification time of `root` and its descendants to 30 days ago. Ignores files that
  /// are deleted concurrently.
  public static void backdateFiles(Path root) {
    setModifiedTimes(root, Instant.now().minus(Duration.ofDays(30)));
  }

  private static void setModifiedTimes(Path root, Instant time) {
    File file = root.toFile();
    if (!Files.isSymbolicLink(root)) {
      for (File child : Objects.requireNonNullElse(file.listFiles(), new File[0])) {
        setModifiedTimes(child.toPath(), time);
      }
      var _ = file.setLastModified(time.toEpochMilli());
    }
  }

  private static Path writeSnapshot(
      Path snapshot, long id, List<StreamStateHandle> sstFiles, CheckpointProperties properties)
      throws IOException {
    List<HandleAndLocalPath> shared =
        IntStream.range(0, sstFiles.size())
            .mapToObj(index -> HandleAndLocalPath.of(sstFiles.get(index), index + ".sst"))
            .toList();
    var keyed =
        new IncrementalRemoteKeyedStateHandle(
            UUID.randomUUID(),
            new KeyGroupRange(0, 127),
            id,
            shared,
            List.of(),
            createRelativeHandle(writeDataFile(snapshot)));
    var operator = new OperatorState("Paper", "paper", new OperatorID(1, 2), 1, 128);
    operator.putState(0, OperatorSubtaskState.builder().setManagedKeyedState(keyed).build());
    try (OutputStream out = Files.newOutputStream(snapshot.resolve("_metadata"))) {
      Checkpoints.storeCheckpointMetadata(
          new CheckpointMetadata(id, List.of(operator), List.of(), properties), out);
    }
    return snapshot;
  }
}
