package io.stateward.savepoint.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.MissingFileException;
import io.stateward.savepoint.io.SnapshotWriteException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jdk.jfr.consumer.RecordingStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StorageTest {
  @TempDir Path directory;

  @Test
  void syncsDirectoryBeforeAndAfterRename() throws IOException {
    Location parent = Location.parse(directory.toString());
    Location snapshot = parent.resolve("snapshot");
    List<String> synced = new ArrayList<>();
    try (var storage = new Storage(Map.of(), Map.of());
        var recording = new RecordingStream()) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.onEvent("jdk.FileForce", event -> synced.add(event.getString("path")));
      recording.startAsync();
      storage.createDirectory(snapshot);
      storage.create(snapshot.resolve("temporary")).close();
      storage.rename(snapshot.resolve("temporary"), snapshot.resolve("_metadata"));
      recording.stop();
    }
    assertThat(synced)
        .containsSubsequence(
            parent.path(), snapshot.resolve("temporary").path(), snapshot.path(), snapshot.path());
  }

  @Test
  void createsFileWithOwnerOnlyPermissions() throws IOException {
    Path file = directory.resolve("file");
    try (var storage = new Storage(Map.of(), Map.of());
        OutputStream _ = storage.create(Location.parse(file.toString()))) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rw-------");
    }
  }

  @Test
  void keepsOwnerOnlyPermissionsIfGroupCannotBeSet() throws IOException {
    Path file = directory.resolve("file");
    var access = new ReadAccess(ReadAccess.Scope.GROUP, "no-such-group", "file");
    try (var storage = new Storage(Map.of(), Map.of())) {
      storage.create(Location.parse(file.toString()), access).close();
    }
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
  }

  @Test
  void intersectsDifferentGroupsToOwnerAccess() {
    ReadAccess first = ReadAccess.fromMode(0640, false, "first", "file");
    ReadAccess second = ReadAccess.fromMode(0750, true, "second", "file");
    assertThat(first.intersect(ReadAccess.EVERYONE)).isEqualTo(first);
    assertThat(ReadAccess.EVERYONE.intersect(second)).isEqualTo(second);
    assertThat(first.intersect(second)).isEqualTo(ReadAccess.OWNER);
  }

  @Test
  void reportsFileAndCauseOfFailure() throws IOException {
    Location root = Location.parse(directory.toString());
    Files.createFile(directory.resolve("file"));
    try (var storage = new Storage(Map.of(), Map.of())) {
      assertThat(storage.stat(root.resolve("missing"))).isEmpty();
      assertThatThrownBy(() -> storage.open(root.resolve("missing")))
          .hasMessage("Cannot read " + root + "/missing: no such file or directory")
          .isInstanceOf(MissingFileException.class);
      assertThatThrownBy(() -> storage.delete(root.resolve("missing")))
          .isInstanceOf(MissingFileException.class);
      assertThatThrownBy(() -> storage.open(root)).hasMessageEndingWith("not a regular file");
      assertThatThrownBy(() -> storage.create(root.resolve("file")))
          .hasMessageEndingWith("already exists");
      assertThatThrownBy(() -> storage.createDirectory(root))
          .hasMessageEndingWith("already exists");
      assertThatThrownBy(() -> storage.delete(root))
          .hasMessageEndingWith("not empty")
          .isInstanceOf(SnapshotWriteException.class);
    }
  }

  @Test
  void renameDoesNotReplaceAFile() throws IOException {
    Location root = Location.parse(directory.toString());
    Files.writeString(directory.resolve("first"), "first");
    Files.writeString(directory.resolve("second"), "second");
    try (var storage = new Storage(Map.of(), Map.of())) {
      assertThatThrownBy(() -> storage.rename(root.resolve("first"), root.resolve("second")))
          .hasMessageEndingWith("already exists");
    }
    assertThat(directory.resolve("second")).hasContent("second");
  }

  @Test
  void sliceReadsItsRangeAndReportsFileOffsets() throws IOException {
    Path file = Files.write(directory.resolve("file"), new byte[] {0, 1, 2, 3, 4, 5});
    try (var storage = new Storage(Map.of(), Map.of());
        RandomAccessInput slice = storage.open(Location.parse(file.toString())).slice(2, 3)) {
      assertThat(slice.read(1, 2)).containsExactly(3, 4);
      assertThat(slice.openStream(0, 3).readAllBytes()).containsExactly(2, 3, 4);
      assertThatThrownBy(() -> slice.read(2, 2))
          .isInstanceOf(DamagedSnapshotException.class)
          .hasMessageContaining("offset 4");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "snapshot,              true",
    "snapshot/new/output,   true",
    "link/new/output,       true",
    "snapshot-2,            false",
    "snapshot/../new/other, false"
  })
  void isWithinResolvesLinksAndMissingDirectories(String output, boolean expected)
      throws IOException {
    Location root = Location.parse(directory.toString());
    Files.createSymbolicLink(
        directory.resolve("link"), Files.createDirectory(directory.resolve("snapshot")));
    List<Location> directories =
        List.of(Location.parse("remote://host/"), root.resolve("missing"), root.resolve("link"));
    // Without providers, any connection to the remote directory would fail.
    try (var storage = new Storage(Map.of(), Map.of(), List.of())) {
      assertThat(storage.isWithin(root.resolve(output), directories)).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "/a/./b//c/,              file:/a/b/c",
    "file://localhost/a/../b, file:/b",
    "HDFS://host:1/../a%20b,  hdfs://host:1/a%20b",
    "hdfs:///a,               hdfs:///a",
    "s3://bucket,             s3://bucket/"
  })
  void normalizesLocations(String text, String expectedUri) {
    assertThat(Location.parse(text).uri()).isEqualTo(expectedUri);
  }
}
