package io.stateward.savepoint.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.DeletionRejectedException;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Listing, copying and deletion through the library.
class DeletionOperationTest {
  private final Instant cutoff = Instant.now().minus(Duration.ofDays(3));

  @TempDir Path root;
  @AutoClose private final Storage storage = new Storage(Map.of(), Map.of());

  static LongStream generateSeeds() {
    return LongStream.range(0, 20);
  }

  /// Each job continues from the last checkpoint of the one before, as in claim mode.
  @ParameterizedTest
  @MethodSource("generateSeeds")
  void retainsExactlyTheFilesOfRetainedCheckpoints(long seed) throws IOException {
    var random = new Random(seed);
    int keepLast = random.nextInt(1, 4);
    Map<Path, Set<Path>> retained = new HashMap<>();
    List<Path> liveFiles = new ArrayList<>();
    int checkpointId = 0;
    for (int jobIndex = random.nextInt(1, 4); jobIndex > 0; jobIndex--) {
      SyntheticJobDirectory job = SyntheticJobDirectory.create(root.resolve("job-" + jobIndex));
      job.writeSharedFile();
      for (int remaining = random.nextInt(1, 7); remaining > 0; remaining--) {
        liveFiles.removeIf(_ -> random.nextInt(3) == 0);
        liveFiles.add(job.writeSharedFile());
        Path checkpoint =
            job.writeCheckpoint(
                ++checkpointId,
                liveFiles.stream()
                    .map(it -> SyntheticJobDirectory.createAbsoluteHandle("file:" + it, 100))
                    .toList());
        if (remaining <= keepLast) {
          Set<Path> files = listFiles(checkpoint);
          files.addAll(liveFiles);
          retained.put(checkpoint, files);
        }
      }
    }
    SyntheticJobDirectory.backdateFiles(root);

    var retention = new RetentionPolicy(keepLast, null, cutoff);
    applyAndVerifyPlan(
        ExpireSnapshots.plan(root.toString(), retention, DeletionOptions.NONE, storage));
    assertThat(listStatuses().keySet()).isEqualTo(retained.keySet());
    assertThat(listStatuses().values()).containsOnly(SnapshotListing.Status.COMPLETE);

    applyAndVerifyPlan(
        DeleteOrphanFiles.plan(root.toString(), cutoff, DeletionOptions.NONE, storage));
    assertThat(listFiles(root))
        .isEqualTo(retained.values().stream().flatMap(Set::stream).collect(Collectors.toSet()));
  }

  @Test
  void listsEverySnapshotStatus() throws IOException {
    SyntheticJobDirectory job = SyntheticJobDirectory.create(root.resolve("job"));
    Path missing = job.writeSharedFile();
    Path complete = job.writeCheckpoint(1);
    Path incomplete = job.writeCheckpoint(2, missing);
    Path corrupt = job.writeCheckpoint(3);
    Path unfinished =
        SyntheticJobDirectory.writeDataFile(job.directory().resolve("chk-4")).getParent();
    Files.delete(missing);
    Files.writeString(corrupt.resolve("_metadata"), "not metadata");

    assertThat(listStatuses())
        .isEqualTo(
            Map.of(
                complete, SnapshotListing.Status.COMPLETE,
                incomplete, SnapshotListing.Status.INCOMPLETE,
                corrupt, SnapshotListing.Status.DAMAGED,
                unfinished, SnapshotListing.Status.UNFINISHED));
    assertThatThrownBy(
            () -> DeleteOrphanFiles.plan(root.toString(), cutoff, DeletionOptions.NONE, storage))
        .isInstanceOf(DeletionRejectedException.class)
        .hasMessageContaining(corrupt.toString());
  }

  @Test
  void keepsCopyCompleteAfterOriginalIsDeleted() throws IOException {
    SyntheticJobDirectory job = SyntheticJobDirectory.create(root.resolve("job"));
    Path sharedFile = job.writeSharedFile();
    Path checkpoint = job.writeCheckpoint(1, sharedFile);
    Path copy = root.resolve("copy");
    CopySnapshot.plan(Snapshot.open(checkpoint.toString(), storage), null)
        .write(Location.parse(copy.toString()), 1, ProgressListener.NONE);

    DeleteSnapshot deletion =
        DeleteSnapshot.plan(checkpoint.toString(), DeletionOptions.NONE, storage);
    assertThat(deletion.externalFileCount()).isEqualTo(1);
    applyAndVerifyPlan(deletion.operation());
    SyntheticJobDirectory.backdateFiles(root);
    applyAndVerifyPlan(
        DeleteOrphanFiles.plan(root.toString(), cutoff, DeletionOptions.NONE, storage));

    assertThat(sharedFile).doesNotExist();
    assertThat(listStatuses()).isEqualTo(Map.of(copy, SnapshotListing.Status.COMPLETE));
  }

  @Test
  void retainsSnapshotReferencedAfterPlanning() throws IOException {
    SyntheticJobDirectory job = SyntheticJobDirectory.create(root.resolve("job"));
    Path first = job.writeCheckpoint(1);
    job.writeCheckpoint(2);
    SyntheticJobDirectory.backdateFiles(root);
    DeletionOperation operation =
        ExpireSnapshots.plan(
            root.toString(), new RetentionPolicy(1, null, cutoff), DeletionOptions.NONE, storage);
    assertThat(operation.plan().metadataFiles()).hasSize(1);

    Path exclusiveFile =
        listFiles(first).stream().filter(it -> !it.endsWith("_metadata")).findFirst().orElseThrow();
    SyntheticJobDirectory.create(root.resolve("successor"))
        .writeCheckpoint(3, List.of(job.createHandle(exclusiveFile)));

    assertThat(operation.apply(false, ProgressListener.NONE).getAllFiles()).isEmpty();
    assertThat(listStatuses()).containsEntry(first, SnapshotListing.Status.COMPLETE);
  }

  /// Applies `operation`, and asserts that it deletes exactly the files in its plan.
  private void applyAndVerifyPlan(DeletionOperation operation) throws IOException {
    Set<Path> deleted = listFiles(root);
    operation.apply(false, ProgressListener.NONE);
    deleted.removeAll(listFiles(root));
    assertThat(operation.plan().getAllFiles().stream().map(file -> Path.of(file.location().path())))
        .containsExactlyInAnyOrderElementsOf(deleted);
  }

  private Map<Path, SnapshotListing.Status> listStatuses() {
    return SnapshotListing.of(root.toString(), storage).snapshots().stream()
        .collect(
            Collectors.toMap(entry -> Path.of(entry.path().path()), SnapshotListing.Entry::status));
  }

  private static Set<Path> listFiles(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths.filter(Files::isRegularFile).collect(Collectors.toCollection(TreeSet::new));
    }
  }
}
