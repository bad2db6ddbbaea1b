package io.stateward.savepoint.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.storage.Storage;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LatestSnapshotFinderTest {
  @TempDir Path root;

  private static Path setDay(Path snapshot, int day) throws IOException {
    Files.setLastModifiedTime(snapshot.resolve("_metadata"), FileTime.from(day, TimeUnit.DAYS));
    return snapshot;
  }

  private Path writeSavepoint(String jobId, int checkpointId, int day) throws IOException {
    Path directory = root.resolve("savepoint-" + jobId + "-" + checkpointId);
    return setDay(SyntheticJobDirectory.writeSavepoint(directory, checkpointId), day);
  }

  private Path findLatest(@Nullable String jobId) throws IOException {
    try (var storage = new Storage(Map.of(), Map.of())) {
      return Path.of(
          LatestSnapshotFinder.findUnder(root.toString(), jobId, storage).snapshot().path());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"abcdef", "000000"})
  void rejectsRollbackOfJobWithFixedId(String jobId) throws IOException {
    Path highestId = writeSavepoint(jobId, 90, 1);
    Path writtenLast = writeSavepoint(jobId, 12, 31);

    assertThatThrownBy(() -> findLatest(jobId))
        .isInstanceOf(LatestSnapshotFinder.UnrelatedSnapshotsException.class)
        .hasMessageContainingAll(highestId.toString(), writtenLast.toString());
  }

  @Test
  void rejectsRollbackUntilCheckpointIdsExceedEarlierOnes() throws IOException {
    SyntheticJobDirectory job = SyntheticJobDirectory.create(root.resolve("a".repeat(32)));
    setDay(job.writeCheckpoint(90), 1);
    setDay(job.writeCheckpoint(12), 31);
    assertThatThrownBy(() -> findLatest(null)).hasMessageContaining("times disagree");

    Path newest = setDay(job.writeCheckpoint(91), 32);
    assertThat(findLatest(null)).isEqualTo(newest);
  }

  @Test
  void equalTimesAreOrderedById() throws IOException {
    writeSavepoint("abcdef", 9, 1);
    Path newest = writeSavepoint("abcdef", 10, 1);
    assertThat(findLatest(null)).isEqualTo(newest);
  }

  @Test
  void rejectsShortJobIdPrefix() throws IOException {
    writeSavepoint("abcdef", 1, 1);
    assertThatThrownBy(() -> findLatest("a")).isInstanceOf(SelectionException.class);
  }
}
