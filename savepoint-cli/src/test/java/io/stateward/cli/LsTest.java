package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class LsTest {
  @TempDir Path root;

  @Test
  void listsSnapshotsOfEveryStatus() throws IOException {
    SyntheticJobDirectory job =
        SyntheticJobDirectory.create(root.resolve("checkpoints/abcdef0123456789abcdef0123456789"));
    Path missingFile = job.writeSharedFile();
    Path truncatedFile = job.writeSharedFile();
    job.writeCheckpoint(1, missingFile);
    job.writeCheckpoint(2, truncatedFile);
    Files.writeString(job.writeCheckpoint(3).resolve("_metadata"), "noise");
    Path complete = job.writeCheckpoint(10, job.writeSharedFile(), job.writeSharedFile());
    SyntheticJobDirectory.writeDataFile(job.directory().resolve("chk-11"));
    SyntheticJobDirectory.writeSavepoint(
        root.resolve("savepoints/savepoint-abcdef-0123456789ab"), 9);
    Files.delete(missingFile);
    Files.write(truncatedFile, new byte[3]);
    Instant time = Instant.parse("2026-03-01T10:00:00Z");
    Files.setLastModifiedTime(complete.resolve("_metadata"), FileTime.from(time));

    assertThat(FileTreeUtils.getSnapshotStatuses(root).values())
        .containsExactly(
            "complete", "incomplete", "incomplete", "damaged", "complete", "unfinished");
    JsonNode snapshots = CliResult.run("ls", "--json", root).parseJson().get("snapshots");
    assertThat(snapshots.get(0).get("job").asString()).isEqualTo("abcdef");
    assertThat(snapshots.get(0).get("kind").asString()).isEqualTo("native-savepoint");
    assertThat(snapshots.get(4).toString())
        .isEqualTo(
            """
            {"path":"%s","job":"abcdef0123456789abcdef0123456789","kind":"checkpoint",\
            "checkpointId":10,"time":"%s","ownBytes":%d,"sharedBytes":200,"complete":true,\
            "status":"complete","problem":null}\
            """
                .formatted(complete, time, 100 + Files.size(complete.resolve("_metadata"))));
    CliResult text = CliResult.run("ls", root).assertSuccess();
    assertThat(text.out().lines()).hasSize(7);
    assertThat(text.err())
        .contains(missingFile + " is missing", "has 3 bytes, not 100", "is corrupt");
    assertThat(FileTreeUtils.getSnapshotStatuses(complete)).containsOnlyKeys(complete.toString());
  }

  @Test
  void rejectsPathThatIsNotDirectory() throws IOException {
    assertThat(CliResult.run("ls", root).assertSuccess().err()).contains("No snapshots");
    CliResult.run("ls", root.resolve("nothing")).assertError(3, "does not exist");
    CliResult.run("ls", SyntheticJobDirectory.writeDataFile(root))
        .assertError(3, "not a directory");
    CliResult.run("ls", "").assertError(3, "empty");
  }
}
