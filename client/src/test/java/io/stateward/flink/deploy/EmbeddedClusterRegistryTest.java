package io.stateward.flink.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedClusterRegistryTest {
  @TempDir Path temp;

  private static String readPermissions(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }

  @Test
  void createsFilesWithOwnerOnlyPermissions() throws IOException {
    var registry = new EmbeddedClusterRegistry(temp.resolve("run"));
    registry.writeEntry("one", 1234);
    assertThat(registry.listClusters())
        .map(FlinkClusterClient::address)
        .containsExactly(EmbeddedClusterRegistry.createLoopbackUri(1234));
    assertThat(readPermissions(registry.writeKeyStore("one", new byte[1]))).isEqualTo("rw-------");
    assertThat(readPermissions(registry.directory())).isEqualTo("rwx------");
    assertThat(readPermissions(temp.resolve("run/one.flink"))).isEqualTo("rw-------");
    assertThat(readPermissions(registry.createLogFile("one"))).isEqualTo("rw-------");
  }

  @Test
  void removesEntryOfExitedProcess() throws IOException {
    Process exitedProcess = new ProcessBuilder("true").start().onExit().join();
    Path entry = Files.writeString(temp.resolve("old.flink"), exitedProcess.pid() + " 1234\n");
    Path keyStore = Files.write(temp.resolve("old.jks"), EmbeddedTls.generateKeyStore());
    assertThat(new EmbeddedClusterRegistry(temp).listClusters()).isEmpty();
    assertThat(entry).doesNotExist();
    assertThat(keyStore).doesNotExist();
  }

  @Test
  void rejectsEntryInUnknownFormat() throws IOException {
    Path entry = Files.writeString(temp.resolve("future.flink"), "{\"version\": 2}");
    assertThatThrownBy(new EmbeddedClusterRegistry(temp)::listClusters)
        .hasMessageContaining(entry + " has an unknown format");
  }

  @Test
  void rejectsCorruptKeyStore() throws IOException {
    var registry = new EmbeddedClusterRegistry(temp);
    Path keyStore = registry.writeKeyStore("one", new byte[16]);
    registry.writeEntry("one", 1234);
    assertThatThrownBy(registry::listClusters).hasMessageContaining(keyStore.toString());
  }

  @Test
  void rejectsSymlinkAndWorldWritableDirectory() throws IOException {
    Path link = Files.createSymbolicLink(temp.resolve("link"), temp);
    assertThatThrownBy(new EmbeddedClusterRegistry(link)::listClusters)
        .hasMessageContaining("only you can write");
    Files.setPosixFilePermissions(temp, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThatThrownBy(new EmbeddedClusterRegistry(temp)::listClusters)
        .hasMessageContaining("only you can write");
  }
}
