package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.Hdfs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The permissions of an output on HDFS are no wider than those of the source snapshot.
class HdfsPermissionsIT {
  private final Hdfs hdfs = Hdfs.getShared();
  private FileSystem files;
  private String snapshot;
  private Path metadata;
  private String outputDirectory;

  @BeforeEach
  void uploadSnapshot() throws IOException {
    files = hdfs.getFileSystem();
    snapshot = hdfs.upload(SnapshotFixtures.getCartSnapshot("first/canonical"));
    metadata = new Path(snapshot, "_metadata");
    files.setOwner(metadata, null, "analysts");
    outputDirectory = hdfs.createDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    "644, 644 supergroup, 755 supergroup",
    "640, 640 analysts,   750 analysts",
    "600, 600 supergroup, 700 supergroup"
  })
  void appliesSnapshotPermissionsToEveryOutput(
      String mode, String expectedFile, String expectedDirectory) throws IOException {
    files.setPermission(metadata, new FsPermission(mode));
    CliResult.run("copy", snapshot, outputDirectory + "/copy").assertSuccess();
    CliResult.run("rewrite", snapshot, outputDirectory + "/rewrite").assertSuccess();
    CliResult.run("dump", snapshot, "--state", "total", "-o", outputDirectory + "/rows.csv")
        .assertSuccess();
    CliResult.run("dump", snapshot, "--state", "total", "-o", outputDirectory + "/parts/")
        .assertSuccess();
    assertThat(listPermissions(new Path(outputDirectory)))
        .containsOnly(expectedFile, expectedDirectory);
  }

  @Test
  void distinguishesAclMaskFromGroupPermissions() throws IOException {
    files.setPermission(metadata, new FsPermission("600"));
    files.modifyAclEntries(metadata, AclEntry.parseAclSpec("user:auditor:r--", true));
    CliResult.run("copy", snapshot, outputDirectory + "/copy").assertSuccess();
    assertThat(listPermissions(new Path(outputDirectory)))
        .containsOnly("600 supergroup", "700 supergroup");
  }

  @Test
  void masksInheritedAclEntries() throws IOException {
    files.setPermission(metadata, new FsPermission("640"));
    files.modifyAclEntries(
        new Path(outputDirectory), AclEntry.parseAclSpec("default:user:auditor:r-x", true));
    CliResult.run("copy", snapshot, outputDirectory + "/copy").assertSuccess();
    assertThat(listPermissions(new Path(outputDirectory)))
        .containsOnly("600 supergroup", "700 supergroup");
  }

  @Test
  void dropsGroupPermissionsOnAnotherFileSystem(@TempDir java.nio.file.Path directory)
      throws IOException {
    files.setPermission(metadata, new FsPermission("640"));
    CliResult.run("copy", snapshot, directory.resolve("copy")).assertSuccess();
    assertThat(OutputPermissionsTest.getModes(directory.resolve("copy")))
        .containsOnly("rwx------", "rw-------");
  }

  /// The octal mode and the group of everything below `directory`.
  private List<String> listPermissions(Path directory) throws IOException {
    List<String> permissions = new ArrayList<>();
    for (FileStatus status : files.listStatus(directory)) {
      permissions.add(status.getPermission().toOctal() + " " + status.getGroup());
      if (status.isDirectory()) {
        permissions.addAll(listPermissions(status.getPath()));
      }
    }
    return permissions;
  }
}
