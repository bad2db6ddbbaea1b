package io.stateward.savepoint.hadoop;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.storage.Location;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginFileSystemAdapterTest {
  @TempDir Path directory;

  @Test
  void translatesPluginExceptionForNonEmptyDirectory() throws IOException {
    Files.createFile(directory.resolve("entry"));
    var adapter =
        new PluginFileSystemAdapter(
            new LocalFileSystem() {
              @Override
              public boolean delete(org.apache.flink.core.fs.Path path, boolean recursive)
                  throws IOException {
                throw new IOException("recursive is false");
              }
            });
    Location location = Location.parse(directory.toString());

    assertThatThrownBy(() -> adapter.delete(location))
        .isInstanceOf(DirectoryNotEmptyException.class);
    assertThatThrownBy(() -> adapter.delete(location.resolve("entry")))
        .hasMessage("recursive is false");
    assertThatThrownBy(() -> adapter.delete(location.resolve("missing")))
        .isInstanceOf(FileNotFoundException.class);
  }
}
